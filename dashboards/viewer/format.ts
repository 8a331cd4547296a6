// Numbers in Grafana's units, and colours by its names.
import type { Cell, Style } from "./model";

type Ladder = [size: number, suffix: string][];

const thousands = (...suffixes: string[]): Ladder => suffixes.map((suffix, power) => [1000 ** power, suffix]);
const prefixed = (unit: string) => thousands(...["", "k", "M", "G", "T", "P"].map((prefix) => ` ${prefix}${unit}`));
const times = (second: number): Ladder =>
  Object.entries({ ns: 1e-9, µs: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, d: 86_400 }).map(([name, size]) => [size * second, ` ${name}`]);

const ladders: Record<string, Ladder> = {
  short: thousands("", " k", " M", " G", " T"),
  decbytes: prefixed("B"),
  Bps: prefixed("B/s"),
  bps: prefixed("bit/s"),
  pps: thousands("/s", " k/s", " M/s", " G/s"),
  s: times(1),
  ms: times(1000),
  percent: [[1, "%"]],
  percentunit: [[0.01, "%"]],
};

function rungOf(value: number, unit = ""): Ladder[number] | undefined {
  const ladder = ladders[unit];
  return ladder && (ladder.findLast(([size]) => size <= (Math.abs(value) || 1)) ?? ladder[0]);
}

const isExtreme = (value: number) => value !== 0 && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e15);

function digits(value: number, significant: number): string {
  const rounded = Number(value.toPrecision(significant));
  return isExtreme(value) ? rounded.toExponential() : String(Math.abs(value) >= 10 ** significant ? Math.round(value) : rounded);
}

export function format(value: Cell | undefined, { unit }: Style): string {
  if (typeof value !== "number") {
    return value ?? "–";
  }
  const rung = rungOf(value, unit);
  return rung ? digits(value / rung[0], 3) + rung[1] : unit === "locale" ? value.toLocaleString("en") : digits(value, 7);
}

/** An axis's labels: one unit for all, and just the digits that tell them apart. */
export function formatTicks(ticks: number[], { unit }: Style): string[] {
  const largest = Math.max(...ticks.map(Math.abs));
  const [size, suffix] = rungOf(largest, unit === "locale" ? "short" : unit) ?? [1, ""];
  const scaled = ticks.map((tick) => tick / size);
  const exponent = isExtreme(largest / size) || largest / size >= 1e7 ? Math.floor(Math.log10(largest / size)) : 0;
  const mantissas = scaled.map((tick) => tick / 10 ** exponent);
  const step = Math.abs((mantissas[1] ?? 1) - (mantissas[0] ?? 0));
  let decimals = 0;
  while (decimals < 12 && mantissas.some((tick) => Math.abs(tick - Number(tick.toFixed(decimals))) > step / 50)) {
    decimals++;
  }
  return mantissas.map((tick) => (tick === 0 ? "0" : tick.toFixed(decimals) + (exponent ? `e${exponent}` : "") + suffix));
}

/** One of the theme's colours, or a CSS colour as it is. */
export const colorOf = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim() || name;

const palette = ["blue", "teal", "orange", "purple", "pink", "green", "yellow", "red", "muted"];
const seen: string[] = [];

export function seriesColor({ color }: Style, name: string, index: number): string {
  const byName = color?.mode === "palette-classic-by-name";
  if (byName && !seen.includes(name)) {
    seen.push(name);
  }
  return colorOf(color?.fixedColor ?? palette[(byName ? seen.indexOf(name) : index) % palette.length] ?? "text");
}
