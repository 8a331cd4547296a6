// The panels that are plain HTML: tiles, tables and rankings.
import * as address from "./address";
import { div, el, span } from "./dom";
import { format, seriesColor } from "./format";
import { type Cell, column, type Field, type Frame, type Panel, rowsOf, type Style, styleOf } from "./model";
import { spellShort } from "./time";

function levelOf(value: Cell | undefined, { thresholds }: Style): string {
  const reached = typeof value === "number" ? thresholds?.steps.findLast((step) => step.value === null || value >= step.value) : undefined;
  return reached?.color ?? "transparent";
}

export function tiles(panel: Panel, frame: Frame): HTMLElement {
  const tile = ({ name, values: [value] }: Field) => {
    const style = styleOf(panel, name);
    const text = format(value, style);
    const figure = div("figure", text);
    figure.style.setProperty("--letters", String(text.length));
    return div(`tile is-${levelOf(value, style)}`, div("name", name), figure);
  };
  return div("tiles", ...frame.fields.map(tile));
}

function content(frame: Frame, field: Field, row: number, style: Style): Node | string {
  const value = field.values[row];
  const state = style.mappings?.[0]?.options[String(value)];
  if (state) {
    return span(`badge is-${state.color}`, state.text);
  }
  const text = field.type === "time" && typeof value === "number" ? spellShort(value) : format(value === "" ? null : value, style);
  const link = style.links?.[0]?.url
    .replace("&${__url_time_range}", "")
    .replace(/\$\{__data\.fields\.(\w+):percentencode\}/g, (_, name: string) => encodeURIComponent(String(column(frame, name)?.[row])));
  return link && column(frame, "name")?.[row] ? el("a", { href: address.elsewhere(link), onclick: address.follow }, text) : text;
}

export function table(panel: Panel, frame: Frame): HTMLElement {
  const shown = frame.fields.map((field) => ({ field, style: styleOf(panel, field.name) })).filter(({ style }) => !style.custom.hidden);
  const head = el("tr", {}, ...shown.map(({ field }) => el("th", { className: field.type, scope: "col" }, field.name)));
  const rows = Array.from({ length: rowsOf(frame) }, (_, row) =>
    el("tr", {}, ...shown.map(({ field, style }) => el("td", { className: field.type }, content(frame, field, row, style)))),
  );
  return el("table", {}, el("thead", {}, head), el("tbody", {}, ...rows));
}

export function ranking(panel: Panel, frame: Frame): HTMLElement {
  const [names, figures] = frame.fields;
  const style = styleOf(panel);
  const largest = Math.max(...(figures?.values ?? []).map(Number));
  const entries = (figures?.values ?? []).map((value, row) => {
    const name = String(names?.values[row]);
    const bar = div("bar");
    bar.style.width = `${(100 * Number(value)) / largest}%`;
    bar.style.background = seriesColor(style, name, row);
    return div("entry", span("name", name), span("figure", format(value, style)), div("track", bar));
  });
  return div("ranking", ...entries);
}
