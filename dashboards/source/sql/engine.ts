// The calls of the query engine's views, which store/Sql/QueryViews.cs generates. Only the engine knows tiers and buckets.
// The calls take their arguments from aliases of a WITH clause, which `range` and `withSensors` define.
import { sql } from "./text";

/** ClickHouse takes an argument of a view only if it is a constant, and a subquery's result always counts as one. */
export const constant = (expression: string) => `(SELECT ${expression})`;

export const millisecondsOf = (time: string) => `toUnixTimestamp64Milli(${time})`;

/** A whole hour in the year 2223, for a window that has no end. */
export const farFutureMs = 7_999_200_000_000;

export interface Range {
  from?: string;
  to?: string;
  /** The bucket width that is wanted, in milliseconds. The engine rounds it up to one that a rollup can answer. */
  step?: string;
}

/** Entries of a WITH clause: from_ms and to_ms. */
export function window({ from = "$__fromTime_ms", to = "$__toTime_ms" }: Range = {}): string {
  return sql`
    ${millisecondsOf(from)} AS from_ms,
    ${millisecondsOf(to)} AS to_ms`;
}

/** A constant that follows from step_ms. ClickHouse plans each use of that alias anew, and this only once. */
export const ofStep = (expression: string, wanted = "$__interval_ms") =>
  `assumeNotNull((SELECT ${expression} FROM query_step(wanted_ms = ${wanted})))`;

/** An entry of a WITH clause: step_ms. */
export const step = (wanted?: string) => `${ofStep("step_ms", wanted)} AS step_ms`;

/** Entries of a WITH clause: from_ms, to_ms and step_ms. */
export function range({ step: wanted, ...ends }: Range = {}): string {
  return sql`
    ${window(ends)},
    ${step(wanted)}`;
}

/** For a total over the whole range. A few wide steps let the rollups answer. */
export const wholeRange = range({ step: "intDiv(to_ms - from_ms, 8) + 1" });

/** An entry of a WITH clause: sensor_ids, the ids in the column sensor_id of some rows. A view takes an array as text. */
export const withSensors = (rows: string) => `(SELECT toString(groupArray(sensor_id)) FROM ${rows}) AS sensor_ids`;

const inWindow = "sensors = sensor_ids, from_ms = from_ms, to_ms = to_ms";
const inSteps = `${inWindow}, every_ms = step_ms`;

/** The variable `views` names the quicker views for sampled sensors unless a plotted one is held. */
const view = (question: string) => `\`\${views:percentencode}_${question}\``;

/** Q1: sensor_id, time, value, status, kind, remainder and text. */
export const raw = (fromMs: string | number = "from_ms", toMs: string | number = "to_ms") =>
  `query_raw(sensors = sensor_ids, from_ms = ${fromMs}, to_ms = ${toMs})`;

/** Q2: time, sensor_id, min and max. If both limits are NULL, each sensor's own are used. */
export const outOfRange = (min: string, max: string) => `${view("out_of_range")}(${inSteps}, min = ${min}, max = ${max})`;

/** The columns of Q3 to Q5, named as in `scits query --fn`. */
export const functions = ["avg", "min", "max", "sum", "count", "stddev", "first", "last"];

/** Q3: sensor_id and the functions. The row whose id is 0 is for all the sensors together. */
export const aggregate = `${view("aggregate")}(${inWindow})`;

/** Q4: time, sensor_id, the functions, and a held sensor's known_seconds. */
export const downsample = `${view("downsample")}(${inSteps})`;

/** Q4 as if no sensor were held. */
export const downsampleBySamples = (everyMs: string | number = "step_ms", fromMs: string = "from_ms", toMs: string | number = "to_ms") =>
  `sampled_downsample(sensors = sensor_ids, from_ms = ${fromMs}, to_ms = ${toMs}, every_ms = ${everyMs})`;

/** Each sensor's last Good number before the window: sensor_id, time and value. */
export const before = "query_before(sensors = sensor_ids, from_ms = from_ms)";

/** Q5: time and the functions, the first sensor's minus the second's. */
export const compare = `${view("compare")}(${inSteps})`;

/**
 * How much each cumulative counter grew in each step, and in how many seconds: time, sensor_id, increase and seconds.
 * @param startsAtZero Whether each run's first report is 0, as the DAQ agent's is.
 */
export const increase = (startsAtZero: boolean) => `query_increase(${inSteps}, starts_at_zero = ${startsAtZero})`;
