// Finding sensors, and plotting them one by one.
import { asking } from "../query";
import * as engine from "./engine";
import { keyOf, namesIn, sql, typedIn } from "./text";

export const maxOptions = 200;
export const maxPlots = 12;

/** The best matches of the search box: the name itself, then those tagged `overview`, then those with limits, the platform's own last. */
export const matches = asking(
  { kind: "matches", figures: { maxOptions } },
  sql`
    WITH
      trim(${typedIn("search")}) AS typed,
      concat('(?is)', arrayStringConcat(arrayMap(choice -> arrayStringConcat(arrayMap(word -> regexpQuoteMeta(word),
        splitByRegexp('[ *?]+', trim(choice))), '.*'), arrayFilter(choice -> trim(choice) != '', splitByChar('|', typed))), '|')) AS pattern
    SELECT ${keyOf("name")} AS key, name
    FROM (
      SELECT name FROM sensor_list
      WHERE typed = '' OR match(name, pattern) OR sensor_id IN (
        SELECT sensor_id FROM sensor_attributes
        WHERE typed != '' AND (property = 'description' OR startsWith(property, 'tag.')) AND match(value, pattern))
      ORDER BY name != typed,
        sensor_id NOT IN (SELECT sensor_id FROM sensor_attributes WHERE property = 'tag.overview'),
        sensor_id NOT IN (SELECT sensor_id FROM sensor_attributes WHERE property IN ('min', 'max')),
        startsWith(name, 'scits.') OR startsWith(name, 'daq.') OR startsWith(name, 'glances.') OR startsWith(name, 'bench.'), name
      LIMIT ${maxOptions}
    )`,
);

/**
 * Entries of a WITH clause for an array of sensors' names: `names`, their ids in that order as `id_list`, and `ids` to filter by.
 * ClickHouse uses its index for a subquery, but reads the whole table for a computed array.
 */
export const named = (names: string) => sql`
  ${names} AS names,
  arrayMap(chosen_name -> xxHash64(chosen_name), names) AS id_list,
  ids AS (SELECT arrayJoin(id_list))`;

/** The chosen sensors, in the order of the choice, each with the title of its plot. */
export const plotted = (ofTooMany: number) =>
  asking(
    { kind: "plotted", figures: { maxPlots, ofTooMany } },
    sql`
      WITH
        ${namesIn("sensor")} AS asked,
        ${named(`arraySlice(asked, 1, if(length(asked) > ${maxPlots}, ${ofTooMany}, ${maxPlots}))`)}
      SELECT ${keyOf("name")} AS key, concat(name, if(unit = '', '', concat(' [', unit, ']')),
        if(sampled_every = '', '', concat(' · sampled every ', sampled_every)), if(description = '', '', concat(' · ', description))) AS title
      FROM (SELECT name, sensor_id FROM sensor_list WHERE name IN (SELECT arrayJoin(names))) AS known
      LEFT JOIN (SELECT sensor_id, unit, description, sampled_every FROM sensor_limits WHERE sensor_id IN ids) AS described USING sensor_id
      ORDER BY indexOf(names, name)`,
  );

/** How the names of the engine's views begin. ClickHouse plans those for sampled sensors ten times faster. */
export const viewsForPlotted = asking(
  { kind: "views" },
  sql`
    WITH
      ${named(namesIn("plotted"))}
    SELECT if(count() > 0, 'query', 'sampled') AS key FROM held_sensors WHERE sensor_id IN ids`,
);

/** As `named`, and the ids for the engine too. */
export const asked = (names: string) => sql`
  ${named(names)},
  ${engine.constant("toString(id_list)")} AS sensor_ids`;

export const nameOfSensor = "names[indexOf(id_list, sensor_id)]";

/** The gaps in the range that concern the sensors in `names`: their own, their server's and the spool's. */
export const gaps = sql`
  SELECT source, sensor, prefix, start, end, cause FROM gaps
  WHERE start < $__toTime_ms AND end > $__fromTime_ms
    AND if(sensor != '', has(names, sensor), arrayExists(one -> startsWith(one, prefix), names))`;

export const maxGaps = 1000;

/** A table of the newest of some gaps. */
export const gapList = (rows: string) => sql`
  SELECT toDateTime64(start, 3) AS Start, dateDiff('millisecond', start, end) / 1000 AS Length, if(sensor = '', source, sensor) AS Of, cause AS Cause
  FROM (
    ${rows}
  )
  ORDER BY start DESC LIMIT ${maxGaps}`;

/** An entry of a WITH clause, for `brokenAtGaps`. */
export const longGaps = sql`
  (SELECT groupArray((start, sensor, prefix)) FROM (
    ${gaps}
  ) WHERE dateDiff('millisecond', start, end) >= step_ms) AS long_gaps`;

/**
 * Rows of bucket, line, figure and is_held, with a NULL in the first empty bucket of a held line and of each recorded gap.
 * @param sensorsOfLine The names of the sensors that a line is made of, as an array.
 */
export const brokenAtGaps = (rows: string, sensorsOfLine: string) => sql`
  SELECT addMilliseconds(bucket, is_break * step_ms) AS time, line, if(is_break, NULL, figure) AS drawn
  FROM (
    SELECT *, leadInFrame(bucket) OVER (PARTITION BY line ORDER BY bucket ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS next FROM (
      ${rows}
    )
  )
  ARRAY JOIN if(dateDiff('millisecond', bucket, next) > step_ms AND (ifNull(is_held, 0) OR arrayExists(gap -> gap.1 >= bucket AND gap.1 < next
    AND arrayExists(one -> if(gap.2 != '', one = gap.2, startsWith(one, gap.3)), ${sensorsOfLine}), long_gaps)), [0, 1], [0]) AS is_break`;

/** Q4, in which a sampled sensor begins with its value from before the range, unless that is overdue or in a gap. A held one always does. */
export const bucketsFromEarlierValue = sql`
  SELECT * FROM (
    SELECT time, sensor_id, avg, min, max, sum, count, stddev, first, last, known_seconds, 0 AS is_earlier FROM ${engine.downsample}
    UNION ALL
    SELECT fromUnixTimestamp64Milli(from_ms, 'UTC'), sensor_id, value, value, value, NULL, NULL, NULL, value, value, NULL, 1
    FROM ${engine.before} AS earlier
    LEFT JOIN (SELECT sensor_id, period_seconds FROM sensor_limits WHERE sensor_id IN ids) AS periods USING sensor_id
    WHERE sensor_id NOT IN (SELECT sensor_id FROM held_sensors WHERE sensor_id IN ids)
      AND ifNull(from_ms - ${engine.millisecondsOf("time")} <= 3000 * period_seconds, 1)
      AND (SELECT count() FROM (
        ${gaps}
      ) WHERE start <= $__fromTime_ms) = 0
  )
  ORDER BY is_earlier LIMIT 1 BY greatest(${engine.millisecondsOf("time")}, from_ms), sensor_id`;

/**
 * One sensor's mean, extremes, limits and range. A row of NULLs breaks the line at a recorded gap, where samples are overdue, and where a held value is unknown.
 * A limit far from the values is left out, because it would flatten the plot.
 */
export const band = asking(
  { kind: "band" },
  sql`
    WITH
      ${engine.range()},
      ${asked(namesIn("plotted"))},
      (SELECT (any(min), any(max), any(period_seconds), any(range_min), any(range_max)) FROM sensor_limits WHERE sensor_id IN ids) AS limits,
      (SELECT groupArray(start) FROM (
        ${gaps}
      ) WHERE dateDiff('millisecond', start, end) >= step_ms) AS gap_starts
    SELECT addMilliseconds(bucket, is_break) AS time,
      if(is_break, NULL, average) AS mean, if(is_break, NULL, low) AS min, if(is_break, NULL, high) AS max,
      if(limits.1 >= bottom - 4 * (top - bottom), limits.1, NULL) AS "low limit",
      if(limits.2 <= top + 4 * (top - bottom), limits.2, NULL) AS "high limit",
      limits.4 AS "range from", limits.5 AS "range to"
    FROM (
      SELECT bucket, average, low, high, is_held,
        least(min(low) OVER (), ifNull(limits.4, inf)) AS bottom, greatest(max(high) OVER (), ifNull(limits.5, -inf)) AS top,
        leadInFrame(bucket) OVER (ORDER BY bucket ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS next
      FROM (SELECT time AS bucket, avg AS average, min AS low, max AS high, ifNull(known_seconds > 0, 0) AS is_held FROM (
        ${bucketsFromEarlierValue}
      ))
    )
    ARRAY JOIN if(dateDiff('millisecond', bucket, next) > step_ms AND (is_held OR arrayExists(start -> start >= bucket AND start < next, gap_starts)
      OR ifNull(dateDiff('millisecond', bucket, next) > step_ms + 3000 * limits.3, 0)), [0, 1], [0]) AS is_break
    ORDER BY time`,
);
