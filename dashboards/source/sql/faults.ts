// What can be wrong now. The Overview's tiles, its list and the alerts all ask these, so they cannot disagree.
// Each gives a row for each fault: state, what, detail, the name of the sensor that shows it, and that sensor's age in seconds.
import { lastMinutes, newest, tag, totals } from "./series";
import { secondsSince, spelt, sql } from "./text";

/** An agent, or one of several on its interface. */
export const agent = `concat(${tag("host")}, ' ', ${tag("interface")}, if(${tag("instance")} = '', '', concat(' #', ${tag("instance")})))`;

const age = secondsSince("time");
const silence = (seconds: number) => `${age} > ${seconds}`;

export const lossMinutes = 5;
export const agentSilence = 30;

/** The platform's own sensors are left out: when a store or a bridge is silent, one row says so and not forty. */
export const faultySensors = sql`
  SELECT * FROM sensor_states
  WHERE state IN ('stale', 'bad', 'low', 'high')
    AND NOT (state = 'stale' AND sensor_id IN (SELECT sensor_id FROM sensor_names WHERE startsWith(name, 'scits.')))`;

/** The worst 200 of the sensors in some states. */
export const sensors = (...states: string[]) => sql`
  WITH faulty AS (
    SELECT * FROM (
      ${faultySensors}
    )
    WHERE state IN (${states.map((state) => `'${state}'`).join(", ")}) ORDER BY state = 'stale', time DESC, sensor_id LIMIT 200
  )
  SELECT state, name AS what,
    ifNull(multiIf(
      state = 'stale', concat(if(time IS NULL, 'never seen', 'silent'), ', due every ', ${spelt("period_seconds")}, ' s'),
      state = 'bad', if(status >= 0x80000000, concat('status 0x', hex(status)), 'not a number'),
      concat(trim(concat(${spelt("value")}, ' ', unit)), if(state = 'low', ', below ', ', above '), ${spelt("if(state = 'low', min, max)")})
    ), '') AS detail, name, ${age} AS age
  FROM (SELECT DISTINCT sensor_id, name FROM sensor_names) AS names
  JOIN faulty USING sensor_id
  LEFT JOIN (SELECT sensor_id, value AS unit FROM sensor_properties FINAL WHERE property = 'unit') AS units USING sensor_id`;

function fromNewest(metric: string, what: string, state: string, detail: string, condition: string): string {
  return sql`
    SELECT '${state}' AS state, series AS what, ${detail} AS detail, name, ${age} AS age
    FROM (
      ${newest({ metrics: { [metric]: "" }, label: what })}
    )
    WHERE ${condition}`;
}

export const store = `concat('Store ', ${tag("host")})`;

/** A server whose state is no longer reported was taken out of the settings, or else its store is silent. */
export const lostServers = fromNewest(
  "scits.opcua.connected",
  `concat('OPC UA server ', ${tag("server")})`,
  "down",
  "'not connected'",
  `value = 0 AND NOT ${silence(60)}`,
);

export const silentStores = fromNewest("scits.clickhouse_up", store, "down", "'no report reaches ClickHouse'", silence(60));

export const silentAgents = fromNewest(
  "daq.agent.running",
  `concat('DAQ agent ', ${agent})`,
  "silent",
  "'no report, and no orderly stop'",
  `value = 1 AND ${silence(agentSilence)}`,
);

export const backlogSeconds = 60;

export const backlogs = fromNewest(
  "scits.spool_oldest_unsent_seconds",
  store,
  "backlog",
  "concat('samples wait for ', toString(round(value)), ' s')",
  `value > ${backlogSeconds} AND NOT ${silence(60)}`,
);

export const setAside = fromNewest(
  "scits.samples_set_aside",
  store,
  "loss",
  "concat(toString(value), ' samples set aside')",
  `value > 0 AND NOT ${silence(60)}`,
);

export const recentLoss = totals({ metrics: { "daq.loss.packets": "" }, label: agent }, lastMinutes(lossMinutes));

export const packetLoss = sql`
  SELECT 'loss' AS state, concat('DAQ ', series, ', ', ${tag("place")}) AS what,
    concat(toString(grown), ' packets in ${lossMinutes} min') AS detail, name, NULL AS age
  FROM (
    ${recentLoss}
  )
  WHERE grown > 0`;
