using SciTS.Benchmark.Results;
using SciTS.Core.Charts;
using static SciTS.Benchmark.Reports.Html;
using static SciTS.Core.Charts.HumanFormat;

namespace SciTS.Benchmark.Reports;

/// <summary>Writes report.html, a single file that has no script and loads nothing.</summary>
internal sealed class HtmlReport
{
    private const string OverviewCaption =
        "Each load's rate (clients x rows in a batch) and each query's median latency. "
        + "A lead of 10% or more is marked.";

    private const string MixedCaption =
        "Writers and readers at once. Latencies are in ms, from the scheduled start. "
        + "The backlog is the most batches that were due and not acknowledged.";

    private const string ByQueryCaption = "Latencies in ms. The last column is the median over the idle median.";

    private const string ResourcesCaption =
        "Means for the machine, then for the database's processes, where 100% is one core.";

    private static readonly string Style = Resources.Read("report.css");

    private readonly RunResults results;
    private readonly ReportCharts charts;
    private readonly List<Measurement> typical;

    private HtmlReport(RunResults results)
    {
        this.results = results;
        charts = new ReportCharts(results);
        typical = Ranking.Typical(results);
    }

    public static string Render(RunResults results) => new HtmlReport(results).Page();

    private static string Describe(Machine machine)
    {
        string?[] parts =
        [
            machine.Processor,
            $"{Count(machine.Cores)} cores",
            $"{Bytes(machine.MemoryBytes)} of memory",
            machine.System,
        ];
        return string.Join(", ", parts.OfType<string>());
    }

    private static string LoadHeading(string title, Measurement load)
    {
        string sensors = $"{Count(load.Sensors)} sensors";
        if (load.Data is not null)
        {
            sensors += $" ({Text(load.Data)})";
        }

        return $"<h2>{title}</h2><p>{sensors}. Each load starts from an empty database. Latencies are in ms.</p>";
    }

    private static string AllFigures(List<Measurement> loads) =>
        Details("All figures", Table(loads[0].Workload, "", Tables.Sweep(loads)));

    private static string ServerDetails(TargetResult target)
    {
        if (target.Server is not { } server)
        {
            return "";
        }

        string settings = string.Join('\n', server.Settings.Select(setting => $"{setting.Key} = {setting.Value}"));
        string machine = target.Machine is null ? "" : $"<p>Its machine: {Text(Describe(target.Machine))}</p>";
        string kept = target.KeptDatabase is null ? "" : $" Kept: the database {Text(target.KeptDatabase)}.";
        return $"""
            <details><summary>{Text(target.Name)}: schema and settings</summary>
            <pre>{Text(server.Schema)}</pre>
            <pre>{Text(settings)}</pre>
            {machine}
            <p>Monitoring: {Text(target.Monitoring ?? Missing)}{kept}</p>
            </details>
            """;
    }

    private string Page() =>
        $"""
            <!DOCTYPE html>
            <html lang="en">
            <head>
            <meta charset="utf-8">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
            <title>SciTS benchmark: {Text(results.Name)}</title>
            <style>{Style}</style>
            </head>
            <body>
            <main>
            <h1>SciTS benchmark: {Text(results.Name)}</h1>
            <p class="quiet">{results.Started}, {Time(results.Seconds)}, on {Text(Describe(results.Machine))}</p>
            <p id="verdict" class="verdict {VerdictClass()}">{Text(Summary.Verdict(results))}</p>
            {BulletList("problems", Summary.Problems(results).Select(Text))}
            {BulletList("findings", Summary.Findings(results).Select(Text))}
            {Table("overview", OverviewCaption, Tables.Overview(results))}
            {Table("mixed", MixedCaption, MixedReport.Overview(results))}
            {charts.SearchByLoad()}
            <p>To repeat this run: <code id="command">{Text(results.Command)}</code></p>
            {Caveats()}
            {MixedLoads()}
            {Batching()}{Concurrency()}{Scaling()}
            {Queries()}
            {SetUp()}
            </main>
            </body>
            </html>

            """;

    private string VerdictClass()
    {
        if (!results.Passed)
        {
            return "bad";
        }

        return results.Measurements.Exists(measurement => measurement.Verified) ? "good" : "";
    }

    private string Caveats()
    {
        List<string> items = results.Warnings.ConvertAll(warning =>
            $"{Text(warning.Problem)} <span class='quiet'>{Text(warning.Remedy)}</span>"
        );
        items.AddRange(results.Notes.Select(Text));
        if (items.Count == 0)
        {
            return "";
        }

        return $"<h2>Before you rely on these figures</h2>\n{BulletList("warnings", items)}";
    }

    private string MixedLoads()
    {
        IEnumerable<Measurement> loads = typical.Where(load =>
            load is { Mixed.Timeline.Count: > 0, Wrong: 0 } && !results.IsOnlyATrial(load)
        );
        return string.Concat(loads.GroupBy(load => load.Label).Select(MixedSection));
    }

    private string MixedSection(IEnumerable<Measurement> loads)
    {
        Measurement first = loads.First();
        string byQuery = Table($"mixed-{first.Id}", ByQueryCaption, MixedReport.ByQuery(loads));
        string inFlight = string.Join(", ", loads.Select(load => $"{load.Target} {load.Mixed!.AnswersInFlight:N0}"));
        return $"<h2>Mixed: {Text(first.Variant)}</h2>"
            + $"<p>{Text(first.Mixed!.Schedule)}.</p><p>Data: {Text(first.Data)}.</p>"
            + charts.MixedOverTime(loads)
            + Details("What writing costs each query", byQuery)
            + "<p class='quiet'>An answer must hold every row that was acknowledged before it was asked, "
            + $"and may hold those in flight. Answers with rows in flight: {Text(inFlight)}.</p>";
    }

    private string Batching()
    {
        List<Measurement> loads = Of("batching");
        if (loads.Count == 0)
        {
            return "";
        }

        return LoadHeading("Batching", loads[0]) + charts.BatchLatency() + AllFigures(loads);
    }

    private string Concurrency()
    {
        List<Measurement> loads = Of("concurrency");
        if (loads.Count == 0)
        {
            return "";
        }

        return LoadHeading("Concurrency", loads[0])
            + charts.RateByClients()
            + charts.ResourcesByClients()
            + AllFigures(loads);
    }

    private string Scaling()
    {
        List<Measurement> loads = Of("scaling");
        if (loads.Count == 0)
        {
            return "";
        }

        Measurement first = loads[0];
        string caption =
            $"<b>Table 7.2.</b> {Count(first.Rows)} rows, in batches of {Count(first.BatchSize)} "
            + $"from {first.Clients} client(s). MB/s counts 24 bytes a row.";
        return LoadHeading("Scaling", first)
            + Table("table-7.2", caption, Tables.Scaling(loads))
            + charts.RateBySize()
            + charts.ResourcesByTime()
            + AllFigures(loads);
    }

    private string Queries()
    {
        if (results.Measurements.Find(measurement => measurement.Query is not null) is not { } any)
        {
            return "";
        }

        return $"<h2>Queries</h2><p>Latency in ms, on {Count(any.Rows)} rows of {Count(any.Sensors)} sensors. "
            + "Every database gets the same windows. Only right answers are timed.</p>"
            + string.Concat(Enumerable.Range(1, 5).Select(QueryTable));
    }

    private string QueryTable(int queryNumber)
    {
        List<Measurement> runs = Of($"q{queryNumber}");
        if (runs.FirstOrDefault()?.Query is not { } query)
        {
            return "";
        }

        string number = $"7.{queryNumber + 2}";
        string caption = $"<b>Table {number}. {Summary.TitleOf(runs[0].Workload)}.</b> {Text(query.Description)}";
        if (query.Min is not null)
        {
            caption += $", bounds {query.Min:#,0.###} and {query.Max:#,0.###}";
        }

        caption += ".";
        if (runs.Max(run => run.Query!.MeanAnswerRows) is { } mean)
        {
            caption += $" Mean rows in an answer: {mean:#,0.#}.";
        }

        return Table($"table-{number}", caption, Tables.Query(runs));
    }

    private string SetUp()
    {
        Machine machine = results.Machine;
        return $"""
            <h2>Set-up and method</h2>
            {Table("servers", "", Tables.Servers(results))}
            {string.Concat(results.Targets.Select(ServerDetails))}
            {ResourceDetails()}
            <p>The rows follow from seed {results.RowSeed} and the windows from seed {results.Seed}.
            After each load, all rows are read back and their count and checksum are compared with the oracle's.
            Each answer is compared after its clock has stopped: exactly, or for means, sums and deviations
            within {results.Tolerance:0e0} of the values' range.
            The clock runs from encoding, or in a mixed load from the scheduled start, to the acknowledgement or the
            last decoded row. Result caches are off.</p>
            <p class="quiet">SciTS {Text(results.ScitsVersion)} on {Text(machine.Runtime)},
            local data on {Text(machine.Disk)}.
            Figures and tables are numbered as in chapter 7 of J. Mostafa's thesis (KIT, 2025), which describes the
            SciTS benchmark.</p>
            """;
    }

    private string ResourceDetails()
    {
        TextTable resources = Tables.Resources(results.Measurements);
        if (resources.Rows.Count == 0)
        {
            return "";
        }

        return Details(
            "CPU, memory, disk and network of every measurement",
            Table("resources", ResourcesCaption, resources)
        );
    }

    private List<Measurement> Of(string workload) => typical.FindAll(measurement => measurement.Workload == workload);
}
