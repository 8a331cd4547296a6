// What can be wrong now. The Overview's tiles, its list and the alerts all ask these, so they cannot disagree.
// Each gives a row for each fault: state, what, detail, the name of the sensor that shows it, and that sensor's age in seconds.
import * as engine from "./engine";
import { labelled, lastMinutes, newest, tag, totals, unlessRetired } from "./series";
import { secondsSince, spelt, sql } from "./text";

/** An agent, or one of several on its interface. */
export const agent = "{host} {interface}{ #instance}";

const age = secondsSince("time");
const silence = (seconds: number) => `${age} > ${seconds}`;

export const lossMinutes = 5;
export const agentSilence = 30;

// Whole hours are the cheapest to ask for.
const weekAgoMs = "toUnixTimestamp(toStartOfHour(subtractDays(now('UTC'), 7))) * 1000";

const listOf = (words: string[]) => words.map((word) => `'${word}'`).join(", ");

/**
 * A sensor that goes stale or Bad stays out of limits by its last known value, and then has two rows.
 * The platform's own are left out: when a store or a bridge is silent, one row says so and not forty.
 * `found` is an array, because ClickHouse would run a subquery again for each use.
 */
export const faultySensors = sql`
  WITH (
    SELECT groupArray((sensor_id, state, time, value, status, min, max, period_seconds, status >= 0x80000000 OR isNaN(value)))
    FROM sensor_states
    WHERE (state IN ('stale', 'bad', 'low', 'high') OR (state = 'empty' AND coalesce(min, max) IS NOT NULL))
      AND NOT (state = 'stale' AND sensor_id IN (SELECT sensor_id FROM sensor_list WHERE startsWith(name, 'scits.')))
  ) AS found,
  ${engine.withSensors("(SELECT arrayJoin(found) AS one, one.1 AS sensor_id WHERE one.9 AND coalesce(one.6, one.7) IS NOT NULL)")}
  SELECT sensor_id, state, newest_state, time, value, status, min, max, period_seconds
  FROM (
    SELECT sensor_id, one.2 AS newest_state, one.3 AS time, if(one.9, last_good, one.4) AS value, one.5 AS status,
      one.6 AS min, one.7 AS max, one.8 AS period_seconds
    FROM (SELECT arrayJoin(found) AS one, one.1 AS sensor_id) AS faulty
    LEFT JOIN (
      SELECT sensor_id, toNullable(last) AS last_good FROM ${engine.downsampleBySamples(engine.farFutureMs, weekAgoMs, engine.farFutureMs)}
    ) AS known USING sensor_id
  )
  ARRAY JOIN arrayDistinct([newest_state, multiIf(ifNull(value < min, 0), 'low', ifNull(value > max, 0), 'high', newest_state)]) AS state`;

const maxSensors = 200;

/** The worst sensors in some states, and a row for the rest. The choice does not depend on time, or their alerts would flap. */
export const sensors = (...states: string[]) => sql`
  WITH worst AS (
    SELECT *, count() OVER () AS total, row_number() OVER (ORDER BY state = 'empty', state = 'stale', state = 'bad', sensor_id) AS place FROM (
      ${faultySensors}
    )
    WHERE state IN (${listOf(states)}) QUALIFY place <= ${maxSensors + 1}
  )
  SELECT state, if(place > ${maxSensors}, 'More sensors', sensor) AS what,
    ifNull(multiIf(
      place > ${maxSensors}, concat('and ', toString(total - ${maxSensors}), ' more'),
      state = 'empty', 'has limits, but no sample yet',
      state = 'stale', concat(if(time IS NULL, 'never seen', 'silent'), ', due every ', ${spelt("period_seconds")}, ' s'),
      state = 'bad', if(status >= 0x80000000, concat('status 0x', hex(status)), 'not a number'),
      concat(if(state = newest_state, '', 'last known '), trim(concat(${spelt("value")}, ' ', unit)),
        if(state = 'low', ', below ', ', above '), ${spelt("if(state = 'low', min, max)")})
    ), '') AS detail, if(place > ${maxSensors}, '', sensor) AS name, if(place > ${maxSensors}, NULL, ${age}) AS age
  FROM (SELECT sensor_id, name AS sensor FROM sensor_list) AS names
  JOIN worst USING sensor_id
  LEFT JOIN (SELECT sensor_id, value AS unit FROM sensor_attributes WHERE property = 'unit') AS units USING sensor_id`;

function fromNewest(metric: string, what: string, state: string, detail: string, condition: string): string {
  return sql`
    SELECT '${state}' AS state, series AS what, ${detail} AS detail, name, ${age} AS age
    FROM (
      ${newest({ metrics: { [metric]: "" }, label: what })}
    )
    WHERE ${condition}`;
}

export const store = "Store {host}";

export const relayQueue = `${agent} to {collector}`;

export const queuePercent = 50;
export const backlogSeconds = 60;
export const storeSilence = 60;

/** What the engine needs to find the same faults. */
export const figures = { lossMinutes, agentSilence, maxSensors, queuePercent, backlogSeconds, storeSilence };

const reports = {
  "scits.clickhouse_up": "store",
  "scits.opcua.connected": "server",
  "scits.spool_oldest_unsent_seconds": "wait",
  "scits.set_aside_files": "aside",
  "daq.agent.running": "agent",
  "daq.relay.fill_percent": "queue",
};

/**
 * The newest reports of stores and agents. All come through a spool, so they are held against the stores' own and not against the clock:
 * a store that falls behind or dies then neither raises other faults nor clears them. The row 'none' is for a database without a store.
 */
export const sourceReports = sql`
  SELECT *, maxIf(time, series = 'store') OVER () AS any_store_at, maxIf(time, series = 'store') OVER (PARTITION BY ${tag("host")}) AS store_at,
    toUnixTimestamp(store_at) > 0 AND time >= subtractSeconds(store_at, ${storeSilence}) AS is_current
  FROM (
    SELECT * FROM (
      ${newest({ metrics: reports }, unlessRetired)}
    )
    UNION ALL
    SELECT '', map('', ''), 'none', toDateTime64(0, 9, 'UTC'), 0
  )`;

/** The faults of stores, servers, agents and relays, in one pass. A server that its store no longer reports was taken out of the settings. */
export const sources = (...states: string[]) => sql`
  SELECT transform(series, ['agent', 'queue', 'wait', 'aside'], ['silent', 'filling', 'backlog', 'loss'], 'down') AS state,
    CASE series
      WHEN 'none' THEN 'Every store'
      WHEN 'server' THEN concat('OPC UA server ', ${tag("server")})
      WHEN 'agent' THEN ${labelled(`DAQ agent ${agent}`)}
      WHEN 'queue' THEN ${labelled(`Relay ${relayQueue}`)}
      ELSE ${labelled(store)}
    END AS what,
    CASE series
      WHEN 'none' THEN 'none reports to this database'
      WHEN 'store' THEN 'silent, or its spool does not drain'
      WHEN 'server' THEN 'not connected'
      WHEN 'agent' THEN 'no report, and no orderly stop'
      WHEN 'queue' THEN concat('its queue is ', toString(value), '% full')
      WHEN 'wait' THEN concat('samples wait for ', toString(round(value)), ' s')
      ELSE concat('files of samples set aside: ', toString(value))
    END AS detail, name, if(series = 'none', NULL, ${age}) AS age
  FROM (
    ${sourceReports}
  )
  WHERE state IN (${listOf(states)}) AND (
    (series = 'none' AND toUnixTimestamp(any_store_at) = 0)
    OR (series = 'store' AND ${silence(storeSilence)})
    OR (series = 'agent' AND value = 1 AND time < subtractSeconds(any_store_at, ${agentSilence}))
    OR (series = 'queue' AND value >= ${queuePercent} AND time >= subtractSeconds(any_store_at, ${agentSilence}))
    OR (is_current AND ((series = 'server' AND value = 0) OR (series = 'wait' AND value > ${backlogSeconds}) OR (series = 'aside' AND value > 0))))`;

export const silentAgents = sources("silent");

export const blindAgents = fromNewest(
  "daq.agent.sequenced",
  `DAQ agent ${agent}`,
  "blind",
  "'follows no sequence, so it sees no loss on the wire'",
  `value = 0 AND NOT ${silence(agentSilence)}`,
);

export const recentLoss = totals({ metrics: { "daq.loss.packets": "" }, label: agent }, lastMinutes(lossMinutes));

export const packetLoss = sql`
  SELECT 'loss' AS state, concat('DAQ ', series, ', ', ${tag("place")}) AS what,
    concat(toString(grown), ' packets in ${lossMinutes} min') AS detail, name, NULL AS age
  FROM (
    ${recentLoss}
  )
  WHERE grown > 0`;

/** A source that has died leaves no gap in any sequence, so only this shows it. */
export const incompleteEvents = sql`
  SELECT 'loss' AS state, concat('DAQ ', series, ', events') AS what,
    concat(toString(grown), ' incomplete in ${lossMinutes} min') AS detail, name, NULL AS age
  FROM (
    ${totals({ metrics: { "daq.function.incomplete": "" }, label: agent }, lastMinutes(lossMinutes))}
  )
  WHERE grown > 0`;
