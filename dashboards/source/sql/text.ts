/** Joins SQL. A piece of several lines is indented to where it stands, so that the result can be read in Grafana's editor. */
export function sql(parts: TemplateStringsArray, ...pieces: (string | number)[]): string {
  const margin = /\n( *)/.exec(parts.join(""))?.[1] ?? "";
  const own = parts.map((part) => part.replaceAll(`\n${margin}`, "\n"));
  return own
    .reduce((text, part, index) => {
      const indent = /^ */.exec(text.slice(text.lastIndexOf("\n") + 1))?.[0] ?? "";
      return text + String(pieces[index - 1]).replaceAll("\n", `\n${indent}`) + part;
    })
    .trim();
}

export const unionAll = (...selects: string[]) => selects.join("\nUNION ALL\n");

// No format of Grafana's escapes a backslash, and the plugin expands macros inside values. So a variable that offers names
// has keys as its values: names with the four characters % \ ' $ percent-encoded.

/** The key of a name. */
export const keyOf = (name: string) =>
  `replaceAll(replaceAll(replaceAll(replaceAll(${name}, '%', '%25'), char(92), '%5C'), char(39), '%27'), char(36), '%24')`;

/** The names that are chosen in a variable of keys, as an array. */
export const namesIn = (variable: string) => `arrayMap(key -> decodeURLComponent(key), CAST([\${${variable}:singlequote}] AS Array(String)))`;

/** What was typed into a text box. */
export const typedIn = (variable: string) => `decodeURLComponent('\${${variable}:percentencode}')`;

/** A number as people read it: up to seven digits. */
export const spelt = (value: string) => `toString(toFloat32(${value}))`;

export const secondsSince = (time: string) => `toFloat64(dateDiff('second', ${time}, now64(3)))`;
