namespace SciTS.Dashboards;

/// <summary>A row of what is wrong now.</summary>
/// <param name="Sensor">The one that shows it.</param>
/// <param name="Age">Of that sensor's newest sample, in seconds.</param>
internal sealed record Fault(string State, string What, string Detail, string Sensor = "", double? Age = null);

/// <summary>
/// The newest reports of stores and agents, as <c>sourceReports</c> in source/sql/faults.ts. They are held against the
/// stores' own and not against the clock, so a store that falls behind neither raises other faults nor clears them.
/// </summary>
internal sealed class SourceReports
{
    private static readonly Series Reported = new(
        new()
        {
            ["scits.clickhouse_up"] = "store",
            ["scits.opcua.connected"] = "server",
            ["scits.spool_oldest_unsent_seconds"] = "wait",
            ["scits.set_aside_files"] = "aside",
            ["daq.agent.running"] = "agent",
            ["daq.relay.fill_percent"] = "queue",
        }
    );

    private readonly PanelQuestion question;
    private readonly List<Report> reports;
    private readonly ILookup<string, long> storeTimesByHost;
    private readonly long anyStoreMs;
    private readonly long now = Readings.NowMs;

    private SourceReports(PanelQuestion question, List<Report> reports)
    {
        this.question = question;
        this.reports = reports;
        storeTimesByHost = reports
            .Where(report => report.Sensor.Title == "store")
            .ToLookup(report => report.Sensor.Spell("{host}"), report => report.Reading.TimeMs);
        anyStoreMs = storeTimesByHost.SelectMany(times => times).DefaultIfEmpty().Max();
    }

    public static async Task<SourceReports> ReadAsync(Scene scene) =>
        new(scene.Question, await Report.UnlessRetiredAsync(scene, Reported));

    /// <summary>The values of the current reports of one kind. An outdated store's count only above the threshold.</summary>
    public IEnumerable<double> Current(string title, double threshold) =>
        reports
            .Where(report =>
                report.Sensor.Title == title && IsCurrent(report) && (!IsSilent(report) || report.Value > threshold)
            )
            .Select(report => report.Value);

    /// <summary>The faults of stores, servers, agents and relays.</summary>
    public List<Fault> Faults()
    {
        List<Fault> faults = [.. reports.Select(FaultOf).OfType<Fault>()];
        if (anyStoreMs == 0)
        {
            faults.Add(new Fault("down", "Every store", "none reports to this database"));
        }

        return faults;
    }

    private Fault? FaultOf(Report report)
    {
        const string Store = "Store {host}";
        Fault Named(string state, string label, string detail) =>
            new(state, report.Sensor.Spell(label), detail, report.Sensor.Name, report.Reading.AgeAt(now));

        double value = report.Value;
        bool agentIsSilent = report.Reading.TimeMs < anyStoreMs - (1000 * question.Figure("agentSilence"));
        return report.Sensor.Title switch
        {
            "store" when IsSilent(report) => Named("down", Store, "silent, or its spool does not drain"),
            // Grafana cannot show this, since such a report reaches ClickHouse only afterwards.
            "store" when value == 0 => Named(
                "down",
                Store,
                "its ClickHouse takes no writes, so they wait in the spool"
            ),
            "agent" when value == 1 && agentIsSilent => Named(
                "silent",
                $"DAQ agent {FaultPanels.Agent}",
                "no report, and no orderly stop"
            ),
            "queue" when value >= question.Figure("queuePercent") && !agentIsSilent => Named(
                "filling",
                $"Relay {FaultPanels.Agent} to {{collector}}",
                $"its queue is {SqlSpelling.Of(value)}% full"
            ),
            "server" when value == 0 && IsCurrent(report) => Named("down", "OPC UA server {server}", "not connected"),
            "wait" when value > question.Figure("backlogSeconds") && IsCurrent(report) => Named(
                "backlog",
                Store,
                $"samples wait for {SqlSpelling.Of(Math.Round(value))} s"
            ),
            "aside" when value > 0 && IsCurrent(report) => Named(
                "loss",
                Store,
                $"files of samples set aside: {SqlSpelling.Of(value)}"
            ),
            _ => null,
        };
    }

    private bool IsSilent(Report report) => report.Reading.AgeAt(now) > question.Figure("storeSilence");

    // A server that its store no longer reports was taken out of the settings.
    private bool IsCurrent(Report report) =>
        storeTimesByHost[report.Sensor.Spell("{host}")].DefaultIfEmpty().Max() is > 0 and var storeMs
        && report.Reading.TimeMs >= storeMs - (1000 * question.Figure("storeSilence"));
}
