import type { Choice, Option, Panel } from "./model";

/** A panel where it stands. A repeated one has a place for each value of its variable. */
export interface Place {
  panel: Panel;
  repeated?: Option;
  x: number;
  y: number;
  w: number;
  h: number;
}

const columns = 24;

function copies(panel: Panel, choices: Choice[]): Place[] {
  const chosen = choices.find((choice) => choice.name === panel.repeat)?.chosen ?? [];
  if (chosen.length === 0) {
    return [{ panel, ...panel.gridPos }];
  }
  const perRow = Math.min(chosen.length, panel.maxPerRow ?? 4);
  return chosen.map((repeated, index) => {
    const inThisRow = Math.min(perRow, chosen.length - index + (index % perRow));
    const w = columns / inThisRow;
    return { panel, repeated, ...panel.gridPos, ...(panel.repeatDirection === "h" && { x: (index % perRow) * w, w }) };
  });
}

/** As on Grafana's grid, each panel moves up until it meets another. */
export function layOut(panels: Panel[], choices: Choice[]): Place[] {
  const placed: Place[] = [];
  const inOrder = panels.toSorted((one, other) => one.gridPos.y - other.gridPos.y || one.gridPos.x - other.gridPos.x);
  for (const place of inOrder.flatMap((panel) => copies(panel, choices))) {
    const above = placed.filter((other) => other.x < place.x + place.w && place.x < other.x + other.w);
    placed.push({ ...place, y: Math.max(0, ...above.map((other) => other.y + other.h)) });
  }
  return placed;
}
