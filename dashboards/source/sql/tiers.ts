// How a panel reads the store: whole buckets from the coarsest rollup that fits its step, and the range's ragged ends from raw samples.
// ClickHouse folds the constants and drops the tiers that are not used. Every function here expects the alias `ids` to be defined.
import { sql, unionAll } from "./text";

export interface Range {
  from?: string;
  to?: string;
  /** The bucket width that is wanted, in milliseconds. From half a minute or half an hour on, it is rounded up to whole ones. */
  step?: string;
}

/** Entries of a WITH clause, which the other functions rely on. */
export function range({ from = "$__fromTime_ms", to = "$__toTime_ms", step = "$__interval_ms" }: Range = {}): string {
  return sql`
    toUnixTimestamp64Milli(${from}) AS from_ms,
    toUnixTimestamp64Milli(${to}) AS to_ms,
    toInt64(${step}) AS asked_ms,
    toInt64(multiIf(asked_ms >= 1800000, 3600000, asked_ms >= 30000, 60000, 1)) AS tier_ms,
    asked_ms + positiveModulo(-asked_ms, tier_ms) AS step_ms,
    fromUnixTimestamp64Milli(if(tier_ms = 1, to_ms, from_ms + positiveModulo(-from_ms, tier_ms))) AS whole_from,
    fromUnixTimestamp64Milli(if(tier_ms = 1, to_ms, to_ms - positiveModulo(to_ms, tier_ms))) AS whole_to`;
}

/** For a figure over the whole range, where only the choice of the tier matters. */
export const wholeRange = range({ step: "intDiv(to_ms - from_ms, 8) + 1" });

const good = "status < 0x40000000 AND isFinite(value)";
const ragged = "time < whole_from OR time >= whole_to";
const stamped = "(toUnixTimestamp64Nano(time), value)";
const bucketOf = (ms: string) => `fromUnixTimestamp64Milli(${ms} - positiveModulo(${ms}, step_ms), 'UTC')`;

/** Each figure of a bucket: from raw samples, its column in the rollups, and from several such rows. */
const figures = {
  n: ["count()", "samples", "sum"],
  added: ["sum(value)", "total", "sum"],
  low: ["min(value)", "lowest", "min"],
  high: ["max(value)", "highest", "max"],
  oldest: [`min(${stamped})`, "earliest", "min"],
  newest: [`max(${stamped})`, "latest", "max"],
  variance: ["varSampStableState(value)", "spread", "varSampStableMergeState"],
} as const;

export type Figure = keyof typeof figures;

function rollups(columns: string): string {
  const select = (table: string, width: number) => sql`
    SELECT ${columns} FROM ${table}
    WHERE tier_ms = ${width} AND sensor_id IN ids AND time >= whole_from AND time < whole_to`;
  return unionAll(select("rollup_minute", 60_000), select("rollup_hour", 3_600_000));
}

/** A row for each sensor and step that has Good, finite samples: sensor_id, bucket and the figures. */
export function buckets(...wanted: Figure[]): string {
  const list = (column: (figure: Figure) => string) => wanted.map(column).join(", ");
  const bucket = `${bucketOf("toUnixTimestamp64Milli(time)")} AS bucket`;
  return sql`
    SELECT sensor_id, bucket, ${list((figure) => `${figures[figure][2]}(part_${figure}) AS ${figure}`)}
    FROM (
      SELECT sensor_id, ${bucket}, ${list((figure) => `${figures[figure][0]} AS part_${figure}`)} FROM samples
      WHERE sensor_id IN ids AND time >= fromUnixTimestamp64Milli(from_ms) AND time < fromUnixTimestamp64Milli(to_ms)
        AND (${ragged}) AND ${good}
      GROUP BY sensor_id, bucket
      UNION ALL
      ${rollups(`sensor_id, ${bucket}, ${list((figure) => figures[figure][1])}`)}
    )
    GROUP BY sensor_id, bucket`;
}

/**
 * How much each cumulative counter grew in each step, and in how many seconds: sensor_id, bucket, increase, seconds.
 * A rollup's row cannot tell how far a counter came before a restart, so where one may hide, the raw samples are read.
 * @param fromZero Whether each run's first report is 0, as the DAQ agent's is. A fall is then never growth, but a late packet or that report.
 */
export function increases(fromZero: boolean): string {
  const afterFall = (count: string) => (fromZero ? "0" : count);

  // Both sources give stretches, from a head to a tail; the hour before the range is one, for the first to follow.
  // `rolled` is an array, because ClickHouse would run a subquery again for each use.
  return sql`
    WITH
      (
        SELECT groupArray((sensor_id, cell, head_at, head, tail_at, tail, may_restart)) FROM (
          SELECT sensor_id, toInt64(toUnixTimestamp(time)) AS cell, min(earliest.1) AS head_at, argMin(earliest.2, earliest.1) AS head,
            max(latest.1) AS tail_at, argMax(latest.2, latest.1) AS tail,
            max(highest) > min(lowest) AND (min(lowest) = 0 OR min(lowest) < head OR max(highest) > tail) AS may_restart
          FROM (
            ${rollups("sensor_id, time, earliest, latest, lowest, highest")}
          )
          GROUP BY sensor_id, time
        )
      ) AS rolled
    SELECT sensor_id, ${bucketOf("intDiv(head_at, 1000000)")} AS bucket,
      sum(within + multiIf(before_at = 0, 0, head < before, ${afterFall("head")}, head - before)) AS increase,
      sum(lasted + if(before_at = 0 OR head < before, 0, head_at - before_at)) / 1e9 AS seconds
    FROM (
      SELECT sensor_id, head_at, head, within, lasted, lagInFrame(tail_at) OVER in_order AS before_at, lagInFrame(tail) OVER in_order AS before
      FROM (
        SELECT sensor_id, times[1] AS head_at, counts[1] AS head, times[-1] AS tail_at, counts[-1] AS tail,
          arraySum((rise, reached) -> if(rise < 0, ${afterFall("reached")}, rise), arrayDifference(counts), counts) AS within,
          arraySum((rise, wait) -> if(rise < 0, 0, wait), arrayDifference(counts), arrayDifference(times)) AS lasted
        FROM (
          WITH toUnixTimestamp64Milli(time) AS ms, groupArray(toUnixTimestamp64Nano(time)) AS unsorted
          SELECT sensor_id, arraySort(unsorted) AS times, arraySort((reached, at) -> at, groupArray(value), unsorted) AS counts FROM samples
          WHERE sensor_id IN ids AND time >= fromUnixTimestamp64Milli(from_ms - 3600000) AND time < fromUnixTimestamp64Milli(to_ms) AND ${good}
            AND (${ragged} OR (sensor_id, toStartOfInterval(time, toIntervalSecond(greatest(intDiv(tier_ms, 1000), 1))))
              IN (SELECT one.1, toDateTime(one.2, 'UTC') FROM (SELECT arrayJoin(rolled) AS one) WHERE one.7))
          GROUP BY sensor_id, if(ms < from_ms, from_ms - 1, greatest(from_ms, ms - positiveModulo(ms, if(tier_ms = 1, step_ms, tier_ms))))
        )
        UNION ALL
        SELECT one.1, one.3, one.4, one.5, one.6, one.6 - one.4, one.5 - one.3 FROM (SELECT arrayJoin(rolled) AS one) WHERE NOT one.7
      )
      WINDOW in_order AS (PARTITION BY sensor_id ORDER BY head_at ROWS 1 PRECEDING)
    )
    WHERE head_at >= from_ms * 1000000
    GROUP BY sensor_id, bucket`;
}
