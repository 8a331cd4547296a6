// Grafana's alert rules, in the shape of its provisioning files. The SDK's own types follow its HTTP API, which differs.
import { datasource, target } from "./parts";
import * as engine from "./sql/engine";
import * as faults from "./sql/faults";
import { select } from "./sql/series";
import { sql } from "./sql/text";

interface Rule {
  uid: string;
  title: string;
  severity: "critical" | "warning";
  /** How long the fault must last. */
  pending: string;
  summary: string;
  /** A row for each fault, with the column `what`. */
  faults: string;
  /** The dashboard and panel that show it. */
  shownAt: [string, number];
}

/** A backlog that is larger than five minutes before its newest report, which is itself late. One that is draining needs nobody. */
const growingSpools = sql`
  WITH chosen AS (
    ${select({ metrics: { "scits.spool_unsent_samples": "" }, label: faults.store })}
    AND series IN (SELECT what FROM (
      ${faults.sources("backlog")}
    ))
  ),
  ${engine.withSensors("chosen")},
  (SELECT ${engine.millisecondsOf("subtractMinutes(min(time), 5)")} FROM latest_readings WHERE sensor_id IN (SELECT sensor_id FROM chosen)) AS from_ms
  SELECT series AS what
  FROM (
    SELECT sensor_id, time, value FROM ${engine.raw("from_ms", engine.farFutureMs)}
    QUALIFY time > subtractMinutes(max(time) OVER (PARTITION BY sensor_id), 5)
  ) AS lately
  JOIN chosen USING sensor_id
  GROUP BY what HAVING argMax(value, time) > argMin(value, time)`;

const rules: Rule[] = [
  {
    uid: "packet-loss",
    title: "Packet loss",
    severity: "critical",
    pending: "0s",
    summary: `has lost packets in the last ${faults.lossMinutes} minutes`,
    faults: faults.packetLoss,
    shownAt: ["daq", 5],
  },
  {
    uid: "incomplete-events",
    title: "Incomplete events",
    severity: "critical",
    pending: "0s",
    summary: `have lacked fragments in the last ${faults.lossMinutes} minutes`,
    faults: faults.incompleteEvents,
    shownAt: ["daq", 14],
  },
  {
    uid: "silent-agent",
    title: "Silent DAQ agent",
    severity: "critical",
    pending: "0s",
    summary: "has stopped reporting, without an orderly stop",
    faults: faults.silentAgents,
    shownAt: ["daq", 2],
  },
  {
    uid: "filling-queue",
    title: "Filling relay queue",
    severity: "warning",
    pending: "0s",
    summary: `has a queue that is at least ${faults.queuePercent}% full`,
    faults: faults.sources("filling"),
    shownAt: ["daq", 17],
  },
  {
    uid: "out-of-limits",
    title: "Sensor out of limits",
    severity: "critical",
    pending: "0s",
    summary: "is outside its limits",
    faults: faults.sensors("low", "high"),
    shownAt: ["overview", 5],
  },
  {
    uid: "stale-sensor",
    title: "Sensor stale or Bad",
    severity: "warning",
    pending: "1m",
    summary: "gives no usable values",
    faults: faults.sensors("stale", "bad"),
    shownAt: ["overview", 5],
  },
  {
    uid: "lost-server",
    title: "Server lost",
    severity: "critical",
    pending: "30s",
    summary: "is down or silent, or ClickHouse does not take its writes",
    faults: faults.sources("down"),
    shownAt: ["overview", 5],
  },
  {
    uid: "growing-spool",
    title: "Growing spool",
    severity: "warning",
    pending: "1m",
    summary: "takes samples faster than ClickHouse does",
    faults: growingSpools,
    shownAt: ["platform", 4],
  },
  {
    uid: "set-aside",
    title: "Samples set aside",
    severity: "critical",
    pending: "0s",
    summary: "has acknowledged samples that it could not store",
    faults: faults.sources("loss"),
    shownAt: ["overview", 5],
  },
];

// A table of one number and one label gives an alert for each row. The label must not hold a value, or each change would be a new alert.
function provisioned(rule: Rule) {
  const rawSql = sql`
    SELECT what, toFloat64(count()) AS faults FROM (
      ${rule.faults}
    )
    GROUP BY what ORDER BY what`;
  const threshold = { refId: "B", type: "threshold", expression: "A", conditions: [{ evaluator: { type: "gt", params: [0] } }] };
  return {
    uid: `scits-${rule.uid}`,
    title: rule.title,
    condition: "B",
    for: rule.pending,
    noDataState: "OK",
    execErrState: "Error",
    dashboardUid: `scits-${rule.shownAt[0]}`,
    panelId: rule.shownAt[1],
    labels: { severity: rule.severity },
    annotations: { summary: `{{ $labels.what }} ${rule.summary}.` },
    data: [
      { refId: "A", datasourceUid: datasource.uid, relativeTimeRange: { from: 600, to: 0 }, model: target(rawSql, "table") },
      { refId: "B", datasourceUid: "__expr__", model: threshold },
    ],
  };
}

export const alerts = {
  apiVersion: 1,
  groups: [{ orgId: 1, name: "SciTS", folder: "SciTS alerts", interval: "10s", rules: rules.map(provisioned) }],
};
