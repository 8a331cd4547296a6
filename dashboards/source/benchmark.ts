import { VariableRefresh } from "@grafana/grafana-foundation-sdk/dashboard";
import { alarmAt, colorByName, dashboard, heading, oneOf, type Panel, plot, ranking, rows, states, tiles } from "./parts";
import * as engine from "./sql/engine";
import { tag } from "./sql/series";
import { keyOf, namesIn, sql } from "./sql/text";

// `scits bench publish` stores each figure as a sample at the run's start, and only for a measurement that may be ranked.
const figures = sql`
  WITH ${engine.withSensors("sensor_list WHERE startsWith(name, 'bench.')")}
  SELECT concat(${tag("name")}, ' ', formatDateTime(time, '%F %T', 'UTC'), ' UTC') AS run, time, substring(metric, 7) AS figure, value, text,
    ${tag("name")} AS run_name, ${tag("database")} AS db, ${tag("workload")} AS workload, ${tag("variant")} AS variant,
    if(variant = '', db, concat(db, ' (', variant, ')')) AS contender,
    toUInt32OrNull(${tag("clients")}) AS clients, toUInt32OrNull(${tag("batch_size")}) AS batch
  FROM (SELECT sensor_id, time, value, text FROM ${engine.raw(0, engine.farFutureMs)}) AS published
  JOIN (SELECT sensor_id, metric, tags FROM sensor_series WHERE startsWith(name, 'bench.')) AS names USING sensor_id`;

const ofRun = sql`
  SELECT * FROM (
    ${figures}
  )
  WHERE has(${namesIn("run")}, run)`;

const runs = sql`
  SELECT ${keyOf("run")} AS key, run FROM (
    ${figures}
  )
  WHERE figure = 'status' GROUP BY run ORDER BY max(time) DESC LIMIT 1000`;

const empty = "Nothing to rank. 'scits bench publish' puts a run here";
const pick = (figure: string) => `maxOrNullIf(value, figure = '${figure}')`;

function best(panel: Omit<Panel, "query">, figure: string, workloads: string[], better: "max" | "min") {
  return ranking({
    ...panel,
    empty,
    query: sql`
      SELECT contender AS Database, ${better}(value) AS Value FROM (
        ${ofRun}
      )
      WHERE figure = '${figure}' AND workload IN (${workloads.map((workload) => `'${workload}'`).join(", ")})
      GROUP BY variant, contender ORDER BY variant, Value${better === "max" ? " DESC" : ""}`,
  });
}

const loads = ["batching", "concurrency", "scaling"];
const questions = ["Raw samples", "Out of range", "Aggregate", "Downsample", "Compare"];

const verdict = tiles({
  id: 1,
  title: "Checked against the oracle",
  description: "A database that gave one wrong answer is ranked nowhere.",
  at: [0, 0, 12, 6],
  query: sql`
    SELECT uniqExact(db) AS Databases, countIf(text = 'verified') AS Verified, countIf(text = 'wrong') AS Wrong,
      countIf(text IN ('failed', 'interrupted')) AS Failed
    FROM (
      ${ofRun}
    )
    WHERE figure = 'status' HAVING count() > 0`,
  fields: { Wrong: alarmAt([1, "red"]), Failed: alarmAt([1, "orange"]) },
});

const about = rows({
  id: 2,
  title: "Run",
  description: "Where the benchmark's clients ran, and the servers' versions.",
  at: [12, 0, 12, 6],
  query: sql`
    SELECT if(figure = 'machine', 'machine', db) AS Part, text AS Version FROM (
      ${ofRun}
    )
    WHERE figure IN ('machine', 'version') ORDER BY figure, db`,
  empty: "No run has been published",
});

const everything = rows({
  id: 21,
  title: "Every measurement",
  description: "Latency is that of a batch or a query. A measurement that may not be ranked has no figures.",
  at: [0, 21, 24, 10],
  query: sql`
    SELECT anyIf(text, figure = 'status') AS Check, workload AS Workload, variant AS Variant, clients AS Clients, batch AS Batch, db AS Database,
      ${pick("rows_per_second")} AS "Rows a second", ${pick("latency_median_ms")} AS Median, ${pick("latency_p95_ms")} AS p95,
      ${pick("latency_p99_ms")} AS p99, ${pick("database_cpu_percent")} AS "Database CPU"
    FROM (
      ${ofRun}
    )
    WHERE workload != '' GROUP BY workload, variant, clients, batch, db ORDER BY startsWith(workload, 'q'), workload, variant, clients, batch, db`,
  empty: "No run has been published",
  fields: {
    Check: states({
      verified: ["Verified", "green"],
      wrong: ["Wrong", "red"],
      failed: ["Failed", "orange"],
      interrupted: ["Stopped", "orange"],
      unchecked: ["Unchecked", "transparent"],
    }),
    Batch: { unit: "locale" },
    "Rows a second": { unit: "short" },
    Median: { unit: "ms" },
    p95: { unit: "ms" },
    p99: { unit: "ms" },
    "Database CPU": { unit: "percent" },
  },
});

const history = (id: number, x: number, title: string, unit: string, value: string, where: string) =>
  plot({
    id,
    title,
    description: "Every run in the time range that has the chosen run's name.",
    at: [x, 32, 12, 8],
    query: sql`
      SELECT toDateTime64(time, 3) AS started, contender, ${value} AS Value FROM (
        ${figures}
      )
      WHERE ${where} AND $__timeFilter_ms(time) AND arrayExists(one -> run_name = left(one, -24), ${namesIn("run")})
      GROUP BY started, contender ORDER BY started`,
    unit,
    empty: "No such run in this range",
  })
    .min(0)
    .colorScheme(colorByName)
    .spanNulls(true);

export const benchmark = dashboard("Benchmark", "Published runs of scits bench, by database and workload.")
  .time({ from: "now-90d", to: "now" })
  .refresh("")
  .withVariable(oneOf("run", "Run", runs).refresh(VariableRefresh.OnTimeRangeChanged))
  .withPanel(verdict)
  .withPanel(about);

loads.forEach((load, index) => {
  const panel = { id: 3 + index, title: `Rows a second: ${load}`, description: "Its best setting. More is better.", unit: "short" };
  benchmark.withPanel(best({ ...panel, at: [6 * index, 6, 6, 7] }, "rows_per_second", [load], "max"));
});
benchmark
  .withPanel(
    best(
      { id: 6, title: "Bytes a sample on disk", description: "Less is better.", at: [18, 6, 6, 7], unit: "decbytes" },
      "disk_bytes_per_sample",
      loads,
      "min",
    ),
  )
  .withRow(heading(10, "Median time of each question", 13));
questions.forEach((name, index) => {
  const panel = { id: 11 + index, title: `Q${index + 1} · ${name}`, description: "Less is better.", unit: "ms" };
  benchmark.withPanel(best({ ...panel, at: [5 * index, 14, index < 4 ? 5 : 4, 7] }, "latency_median_ms", [`q${index + 1}`], "min"));
});
benchmark
  .withPanel(everything)
  .withRow(heading(30, "From run to run", 31))
  .withPanel(history(31, 0, "Best load, in rows a second", "short", "max(value)", "figure = 'rows_per_second'"))
  .withPanel(history(32, 12, "Median time of Q4", "ms", "min(value)", "figure = 'latency_median_ms' AND workload = 'q4'"));
