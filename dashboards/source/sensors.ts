import { LineInterpolation } from "@grafana/grafana-foundation-sdk/common";
import { choice, dashboard, heading, oneOf, plot, rows, textBox } from "./parts";
import { faultStates, gapMarks, sensorPlots, sensorVariables } from "./shared";
import { brokenAtGaps, chosenIn, gapList, gaps, longGaps, named, nameOfSensor } from "./sql/sensors";
import { keyOf, namesIn, secondsSince, sql, typedIn } from "./sql/text";
import { buckets, range, wholeRange } from "./sql/tiers";

const mostRows = 1000;
const chosen = chosenIn("plotted");
const everyFigure = buckets("n", "added", "low", "high", "oldest", "newest", "variance");

/** Steps of the chosen width, unless there would be too many to draw. */
const steps = range({ step: `greatest(toInt64OrZero(${typedIn("every")}), $__interval_ms)` });

/** Over rows of `everyFigure`, as `scits query --fn` defines them. */
const functions = {
  avg: "sum(added) / sum(n)",
  min: "min(low)",
  max: "max(high)",
  sum: "sum(added)",
  count: "toFloat64(sum(n))",
  stddev: "multiIf(sum(n) < 2, NULL, min(low) = max(high), 0, sqrt(varSampStableMerge(variance)))",
  first: "min(oldest).2",
  last: "max(newest).2",
};

const chosenFunction = sql`
  CASE ${typedIn("fn")}
    ${Object.entries(functions)
      .map(([name, value]) => `WHEN '${name}' THEN ${value}`)
      .join("\n")}
  END`;

const now = rows({
  id: 2,
  title: "Newest samples of the plotted sensors",
  description: "Each plotted sensor's newest sample and its entry in the catalog, whatever the time range.",
  at: [0, 7, 14, 7],
  sql: sql`
    WITH
      ${chosen}
    SELECT if(state = 'ok' AND coalesce(min, max) IS NULL, 'unchecked', state) AS State, ${nameOfSensor} AS Sensor, if(isNaN(value), NULL, value) AS Newest, unit AS Unit, min AS "Low limit", max AS "High limit",
      ${secondsSince("time")} AS Age
    FROM (SELECT * FROM sensor_states WHERE sensor_id IN ids) AS states
    LEFT JOIN (SELECT sensor_id, unit FROM sensor_limits WHERE sensor_id IN ids) AS units USING sensor_id
    ORDER BY indexOf(id_list, sensor_id)`,
  empty: "No sensor with samples is chosen",
  fields: { State: faultStates, Age: { unit: "s" } },
});

const recordedGaps = rows({
  id: 3,
  title: "Recorded gaps",
  description: "Times for which the plotted sensors' values are unknown. They are shaded in the plots.",
  at: [14, 7, 10, 7],
  sql: sql`
    WITH ${namesIn("plotted")} AS names
    ${gapList(gaps)}`,
  empty: "No gap was recorded in this range",
  fields: { Length: { unit: "s" } },
});

// The rollups say how far back the newest rows reach, so that a long range does not read all its samples.
const raw = rows({
  id: 11,
  title: `Q1 · Raw samples: the newest ${mostRows} at most`,
  description: `The newest ${mostRows} samples in the range, Bad ones and texts too. 'scits query raw' gives them all.`,
  at: [0, 24, 12, 9],
  sql: sql`
    WITH
      ${chosen},
      (SELECT maxIf(time, newer >= ${mostRows}) FROM (
        SELECT time, sum(sum(samples)) OVER (ORDER BY time DESC) AS newer FROM rollup_hour
        WHERE sensor_id IN ids AND time >= $__fromTime_ms AND time <= subtractHours($__toTime_ms, 1) GROUP BY time
      )) AS enough_from
    SELECT toDateTime64(time, 3) AS Time, ${nameOfSensor} AS Sensor,
      multiIf(kind = 'text', text, kind = 'boolean', if(value = 1, 'true', 'false'),
        kind = 'integer', toString(toInt128(if(kind = 'integer', value, 0)) + remainder), toString(value)) AS Reading,
      if(status = 0, 'Good', concat(multiIf(status >= 0x80000000, 'Bad', status >= 0x40000000, 'Uncertain', 'Good'), ' 0x', hex(status))) AS Status
    FROM (
      SELECT * FROM samples WHERE sensor_id IN ids AND time >= $__fromTime_ms AND time >= enough_from AND time < $__toTime_ms
      ORDER BY time DESC LIMIT ${mostRows}
    )
    ORDER BY time DESC, Sensor`,
  empty: "No samples in this range",
});

const bound = (variable: string, catalog: string) => sql`
  if(trim(${typedIn(variable)}) = '', ${catalog}, toFloat64OrNull(trim(${typedIn(variable)})))
    + throwIf(trim(${typedIn(variable)}) != '' AND toFloat64OrNull(trim(${typedIn(variable)})) IS NULL,
      'A limit for Q2 is not a number. Write it with a decimal point, such as 4.2 or 1e-9.')`;

const outOfRange = rows({
  id: 12,
  title: `Q2 · Out of range: the newest ${mostRows} at most`,
  description: `The newest ${mostRows} buckets in which a sensor was below or above the limits typed here, or else its own.`,
  at: [12, 24, 12, 9],
  sql: sql`
    WITH
      ${steps},
      ${chosen}
    SELECT bucket AS Time, ${nameOfSensor} AS Sensor, low AS Lowest, high AS Highest
    FROM (
      ${buckets("low", "high")}
    ) AS steps
    LEFT JOIN (SELECT sensor_id, min AS own_min, max AS own_max FROM sensor_limits WHERE sensor_id IN ids) AS limits USING sensor_id
    WHERE low < ${bound("below", "own_min")}
      OR high > ${bound("above", "own_max")}
    ORDER BY Time DESC, Sensor LIMIT ${mostRows}`,
  empty: "Nothing was outside a limit. A sensor without limits is only checked against those typed above",
});

const aggregate = rows({
  id: 13,
  title: "Q3 · Aggregate",
  description: "Over exactly the range, for each plotted sensor and for all of them together.",
  at: [0, 33, 24, 8],
  sql: sql`
    WITH
      ${wholeRange},
      ${chosen}
    SELECT if(sensor_id = 0, 'All together', ${nameOfSensor}) AS Sensor,
      ${Object.entries(functions)
        .map(([name, value]) => `${value} AS "${name}"`)
        .join(",\n")}
    FROM (
      ${everyFigure}
    )
    GROUP BY sensor_id WITH ROLLUP HAVING sum(n) > 0 ORDER BY sensor_id = 0, indexOf(id_list, sensor_id)`,
  empty: "No Good numbers in this range",
  fields: { count: { unit: "locale" } },
});

const eachSensor = sql`
  SELECT bucket, ${nameOfSensor} AS line,
    ${chosenFunction} AS figure
  FROM (
    ${everyFigure}
  )
  GROUP BY bucket, sensor_id`;

const difference = sql`
  SELECT bucket, '' AS line, sum(if(sensor = names[1], part, -part)) AS figure
  FROM (
    SELECT bucket, line AS sensor, figure AS part FROM (
      ${eachSensor}
    )
  )
  GROUP BY bucket HAVING count(part) = 2`;

const downsample = plot({
  id: 14,
  title: "Q4 · Downsample: ${fn:text} of each bucket",
  description: "The plotted sensors on one axis. A line breaks at a recorded gap, and at a bucket that only other sensors have.",
  at: [0, 15, 12, 9],
  sql: sql`
    WITH
      ${steps},
      ${chosen},
      ${longGaps}
    SELECT time, line AS sensor, drawn AS Value FROM (
      ${brokenAtGaps(eachSensor, "[line]")}
    )
    ORDER BY time`,
  empty: "No Good numbers in this range",
}).lineInterpolation(LineInterpolation.StepAfter);

const compare = plot({
  id: 15,
  title: "Q5 · Compare: ${first:text} minus ${second:text}",
  description: "The difference of the chosen function, for the buckets that both sensors have.",
  at: [12, 15, 12, 9],
  sql: sql`
    WITH
      ${steps},
      ${named(`arrayConcat(${namesIn("first")}, ${namesIn("second")})`)},
      ${longGaps}
    SELECT time, drawn AS difference FROM (
      ${brokenAtGaps(difference, "names")}
    )
    ORDER BY time`,
  empty: "Choose two sensors that have samples in the same buckets",
});

const plottedNames = (where = "1") => `SELECT ${keyOf("name")} AS key, name FROM (SELECT arrayJoin(${namesIn("plotted")}) AS name) WHERE ${where}`;
const widths = { auto: "0", "1 s": "1000", "10 s": "10000", "1 min": "60000", "10 min": "600000", "1 h": "3600000", "1 day": "86400000" };

export const sensors = dashboard("Sensors", "Find any sensor, plot it, and ask the five questions.")
  .refresh("10s")
  .variables([
    ...sensorVariables(4),
    choice("fn", "Function", "For Q4 and Q5.", Object.fromEntries(Object.keys(functions).map((name) => [name, name]))),
    choice("every", "Buckets", "For Q2, Q4 and Q5. They are widened if the range would have more than about a thousand.", widths),
    textBox("below", "Below", "For Q2, in place of each sensor's low limit."),
    textBox("above", "Above", "For Q2, in place of each sensor's high limit."),
    oneOf("first", "Compare", plottedNames()),
    oneOf("second", "minus", plottedNames(`NOT has(${namesIn("first")}, name)`)),
  ])
  .annotation(gapMarks)
  .withPanel(sensorPlots(1, [0, 0, 24, 7]).repeatDirection("h").maxPerRow(2))
  .withPanel(now)
  .withPanel(recordedGaps)
  .withRow(heading(10, "The five questions", 14))
  .withPanel(downsample)
  .withPanel(compare)
  .withPanel(raw)
  .withPanel(outOfRange)
  .withPanel(aggregate);
