namespace SciTS.Dashboards;

/// <summary>The Overview's tiles and its list of what is wrong now, as in source/overview.ts.</summary>
internal static class FaultPanels
{
    public const string Agent = "{host} {interface}{ #instance}";

    private const long MinuteMs = 60_000;
    private const string Loss = "daq.loss.packets";

    private static readonly string[] WorstFirst =
    [
        "down",
        "silent",
        "loss",
        "high",
        "low",
        "bad",
        "backlog",
        "filling",
        "stale",
        "blind",
        "empty",
    ];

    public static async Task<Frame> SensorTilesAsync(Scene scene)
    {
        List<FaultySensor> sensors = await FaultySensor.AllAsync(scene);
        return Table.Tiles(
            ("Out of limits", sensors.Count(one => one.State is "low" or "high")),
            ("Stale", sensors.Count(one => one.State == "stale")),
            ("Bad", sensors.Count(one => one.State == "bad"))
        );
    }

    public static async Task<Frame> SourceTilesAsync(Scene scene)
    {
        List<Fault> faults = (await SourceReports.ReadAsync(scene)).Faults();
        return Table.Tiles(
            ("Servers down", faults.Count(one => one.State == "down")),
            ("Silent agents", faults.Count(one => one.State == "silent"))
        );
    }

    public static async Task<Frame> LossTileAsync(Scene scene) =>
        Table.Tiles(($"Lost {Lately(scene)}", (await RecentAsync(scene, Loss)).Select(one => one.Grown).SumOrNull()));

    public static async Task<Frame> StoreTilesAsync(Scene scene)
    {
        SourceReports reports = await SourceReports.ReadAsync(scene);
        return Table.Tiles(
            (
                "Backlog",
                reports.Current("wait", scene.Question.Figure("backlogSeconds")).Max(wait => (double?)Math.Round(wait))
            ),
            ("Set aside", reports.Current("aside", threshold: 0).SumOrNull())
        );
    }

    public static async Task<Frame> WrongNowAsync(Scene scene)
    {
        List<Fault> faults =
        [
            .. await FaultySensor.WorstAsync(scene),
            .. (await SourceReports.ReadAsync(scene)).Faults(),
            .. await BlindAgentsAsync(scene),
            .. await LossesAsync(scene, Loss, "{place}", "packets"),
            .. await LossesAsync(scene, "daq.function.incomplete", "events", "incomplete"),
        ];
        return Table
            .Of(
                faults
                    .OrderBy(fault => (Array.IndexOf(WorstFirst, fault.State), fault.Sensor == ""))
                    .ThenBy(fault => fault.What, StringComparer.Ordinal)
                    .DefaultIfEmpty(new Fault("ok", "Nothing is wrong", "as far as limits and periods are set"))
            )
            .Text("State", fault => fault.State)
            .Text("What", fault => fault.What)
            .Text("Detail", fault => fault.Detail)
            .Number("Age", fault => fault.Age)
            .Text("name", fault => fault.Sensor)
            .Text("key", fault => Scene.KeyOf(fault.Sensor))
            .ToFrame();
    }

    private static string Lately(Scene scene) => $"in {scene.Question.Count("lossMinutes")} min";

    private static Task<List<(SeriesSensor Sensor, double Grown)>> RecentAsync(Scene scene, string metric)
    {
        long now = Readings.NowMs;
        var minutes = new TimeRange(now - (scene.Question.Count("lossMinutes") * MinuteMs), now + MinuteMs, 1000);
        return SeriesTables.TotalsAsync(scene, new Series(new() { [metric] = "" }, Agent), minutes);
    }

    private static async Task<IEnumerable<Fault>> LossesAsync(
        Scene scene,
        string metric,
        string place,
        string things
    ) =>
        from total in await RecentAsync(scene, metric)
        where total.Grown > 0
        select new Fault(
            "loss",
            $"DAQ {total.Sensor.Label}, {total.Sensor.Spell(place)}",
            $"{SqlSpelling.Of(total.Grown)} {things} {Lately(scene)}",
            total.Sensor.Name
        );

    private static async Task<IEnumerable<Fault>> BlindAgentsAsync(Scene scene) =>
        from report in await Report.OfAsync(
            scene,
            new Series(new() { ["daq.agent.sequenced"] = "" }, $"DAQ agent {Agent}")
        )
        let age = report.Reading.AgeAt(Readings.NowMs)
        where report.Value == 0 && age <= scene.Question.Figure("agentSilence")
        select new Fault(
            "blind",
            report.Sensor.Label,
            "follows no sequence, so it sees no loss on the wire",
            report.Sensor.Name,
            age
        );
}
