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
  const nanoseconds = "toUnixTimestamp64Nano(time)";
  return sql`
    WITH rolled AS (
      SELECT sensor_id, time, min(earliest) AS head, max(latest) AS tail,
        max(highest) > min(lowest) AND (min(lowest) = 0 OR min(lowest) < head.2 OR max(highest) > tail.2) AS may_restart
      FROM (
        ${rollups("sensor_id, time, earliest, latest, lowest, highest")}
      )
      GROUP BY sensor_id, time
    )
    SELECT sensor_id, ${bucketOf("intDiv(head.1, 1000000)")} AS bucket,
      sum(tail.2 - head.2 + multiIf(previous.1 = 0, 0, head.2 < previous.2, ${fromZero ? "0" : "head.2"}, head.2 - previous.2)) AS increase,
      sum(tail.1 - if(previous.1 = 0 OR head.2 < previous.2, head.1, previous.1)) / 1e9 AS seconds
    FROM (
      SELECT sensor_id, head, tail, lagInFrame(tail) OVER (PARTITION BY sensor_id ORDER BY head.1 ROWS 1 PRECEDING) AS previous
      FROM (
        SELECT sensor_id, max(${stamped}) AS head, head AS tail FROM samples
        WHERE sensor_id IN ids AND time >= fromUnixTimestamp64Milli(from_ms - 3600000) AND time < fromUnixTimestamp64Milli(to_ms) AND ${good}
          AND (${ragged} OR (sensor_id, toStartOfInterval(time, toIntervalSecond(greatest(intDiv(tier_ms, 1000), 1))))
            IN (SELECT sensor_id, toDateTime(time) FROM rolled WHERE may_restart))
        GROUP BY sensor_id, greatest(${nanoseconds}, from_ms * 1000000 - 1)
        UNION ALL
        SELECT sensor_id, head, tail FROM rolled WHERE NOT may_restart
      )
    )
    WHERE head.1 >= from_ms * 1000000
    GROUP BY sensor_id, bucket`;
}
