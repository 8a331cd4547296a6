import { alarmAt, dashboard, hidden, linkToSensor, rows, tiles } from "./parts";
import { asking } from "./query";
import { faultStates, gapAnnotations, lossByPlace, runAnnotations, sensorPlots, sensorVariables } from "./shared";
import * as faults from "./sql/faults";
import { gapList, maxGaps } from "./sql/sensors";
import { keyOf, secondsSince, sql, unionAll } from "./sql/text";

const { figures } = faults;
const red = alarmAt([1, "red"]);
const orange = alarmAt([1, "orange"]);
const nested = (select: string) => sql`
  SELECT * FROM (
    ${select}
  )`;

const sensorTiles = tiles({
  id: 1,
  title: "Sensors now",
  description:
    "Out of limits goes by the last known value. Stale is silent for three of its periods and 15 s, so a sensor without a period never is; Bad is a Bad status, or no number where limits are set.",
  at: [0, 0, 9, 4],
  query: asking(
    { kind: "sensorTiles", figures },
    sql`
      SELECT countIf(state IN ('low', 'high')) AS "Out of limits", countIf(state = 'stale') AS Stale, countIf(state = 'bad') AS Bad
      FROM (
        ${faults.faultySensors}
      )`,
  ),
  fields: { "Out of limits": red, Stale: orange, Bad: orange },
});

const sourceTiles = tiles({
  id: 2,
  title: "Sources now",
  description: "OPC UA servers that are not connected, stores that have been silent for a minute, and DAQ agents that fell silent without stopping.",
  at: [9, 0, 6, 4],
  query: asking(
    { kind: "sourceTiles", figures },
    sql`
      SELECT countIf(state = 'down') AS "Servers down", countIf(state = 'silent') AS "Silent agents"
      FROM (
        ${faults.sources("down", "silent")}
      )`,
  ),
  fields: { "Servers down": red, "Silent agents": red },
});

const lossTile = tiles({
  id: 3,
  title: "DAQ now",
  description: "Packets lost lately. An agent that is listed as Blind cannot count those lost on the wire. A dash means that no agent has reported.",
  at: [15, 0, 4, 4],
  query: asking(
    { kind: "lossTile", figures },
    sql`
      SELECT sumOrNull(grown) AS "Lost in ${faults.lossMinutes} min" FROM (
        ${faults.recentLoss}
      )`,
  ),
  fields: { [`Lost in ${faults.lossMinutes} min`]: red },
});

const storeTiles = tiles({
  id: 4,
  title: "Store now",
  description:
    "How long the oldest acknowledged sample has waited for ClickHouse, and the files of samples that could not be stored. A dash means not known.",
  at: [19, 0, 5, 4],
  query: asking(
    { kind: "storeTiles", figures },
    sql`
      WITH ${secondsSince("time")} <= ${faults.storeSilence} AS is_fresh
      SELECT round(maxOrNullIf(value, series = 'wait' AND (is_fresh OR value > ${faults.backlogSeconds}))) AS Backlog,
        sumOrNullIf(value, series = 'aside' AND (is_fresh OR value > 0)) AS "Set aside"
      FROM (
        ${faults.sourceReports}
      )
      WHERE is_current`,
  ),
  fields: { Backlog: { unit: "s", ...alarmAt([faults.backlogSeconds, "orange"]) }, "Set aside": red },
});

const everyFault = [
  faults.sources("down", "silent", "loss", "backlog", "filling"),
  faults.blindAgents,
  faults.packetLoss,
  faults.incompleteEvents,
  faults.sensors("low", "high", "bad", "stale", "empty"),
];

// All clear is a row of the answer, because Grafana shows a failed query as an empty one.
const wrongNow = rows({
  id: 5,
  title: "Wrong now",
  description: "Every fault at this moment, whatever the time range, with up to 200 sensors. Age is that of the newest sample.",
  at: [0, 4, 9, 13],
  query: asking(
    { kind: "wrongNow", figures },
    sql`
      SELECT state AS State, what AS What, detail AS Detail, age AS Age, name, ${keyOf("name")} AS key
      FROM (
        ${unionAll(...everyFault.map(nested), "SELECT 'ok', 'Nothing is wrong', 'as far as limits and periods are set', '', NULL")}
      )
      QUALIFY count() OVER () = 1 OR state != 'ok'
      ORDER BY indexOf(['down', 'silent', 'loss', 'high', 'low', 'bad', 'backlog', 'filling', 'stale', 'blind', 'empty'], state), name = '', what`,
  ),
  empty: "Not known",
  fields: { State: faultStates, What: linkToSensor, Age: { unit: "s", "custom.width": 80 }, name: hidden, key: hidden },
});

const unknown = rows({
  id: 8,
  title: "Gaps in this range",
  description: "Times for which values are unknown, of any sensor. Gaps that were healed are left out.",
  at: [0, 17, 9, 7],
  query: asking({ kind: "gaps", figures: { maxGaps } }, gapList("SELECT * FROM gaps WHERE start < $__toTime_ms AND end > $__fromTime_ms")),
  empty: "No gap was recorded",
  fields: { Length: { unit: "s" } },
});

export const overview = dashboard("Overview", "What is wrong now, and DAQ loss beside chosen sensors.")
  .variables(sensorVariables(3))
  .annotations([gapAnnotations, runAnnotations()])
  .withPanel(sensorTiles)
  .withPanel(sourceTiles)
  .withPanel(lossTile)
  .withPanel(storeTiles)
  .withPanel(wrongNow)
  .withPanel(unknown)
  .withPanel(lossByPlace(6, [9, 4, 15, 5]).axisWidth(70))
  .withPanel(sensorPlots(7, [9, 9, 15, 5]).axisWidth(70).repeatDirection("v"));
