using System.Net;
using SciTS.Benchmark.Results;
using static SciTS.Benchmark.Reports.Figures;

namespace SciTS.Benchmark.Reports;

/// <summary>report.html: one file with no script, which loads nothing.</summary>
internal static class HtmlReport
{
    private static readonly string Style = Resources.Read("report.css");

    public static string Render(RunResults results) =>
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
            <p id="verdict" class="verdict {(!results.Passed ? "bad" : results.Measurements.Exists(measurement => measurement.Verified) ? "good" : "")}">{Text(Summary.Verdict(results))}</p>
            {List("problems", Summary.Problems(results).Select(Text))}
            {List("findings", Summary.Findings(results).Select(Text))}
            {Table("overview", "Each load's rate (clients x rows in a batch) and each query's median latency. A lead of 10% or more is marked.", Tables.Overview(results))}
            {Table("mixed", "Writers and readers at once. Latencies are in ms, from the scheduled start. The backlog is the most batches that were due and not acknowledged.", MixedReport.Overview(results))}
            {new Charts(results).SearchByLoad()}
            <p>To repeat this run: <code id="command">{Text(results.Command)}</code></p>
            {(results.Warnings.Count + results.Notes.Count > 0 ? "<h2>Before you rely on these figures</h2>" : "")}
            {List(
                "warnings",
                results.Warnings.Select(warning => $"{Text(warning.Problem)} <span class='quiet'>{Text(warning.Remedy)}</span>").Concat(
                    results.Notes.Select(Text)
                )
            )}
            {Mixed(results)}
            {Loads(results)}
            {Queries(results)}
            {SetUp(results)}
            </main>
            </body>
            </html>

            """;

    private static string Mixed(RunResults results) =>
        string.Concat(
            from load in Comparison.Typical(results)
            where load is { Mixed.Timeline: [_, ..], Wrong: 0 } && !results.IsOnlyATrial(load)
            group load by load.Label into work
            let first = work.First()
            select $"<h2>Mixed: {Text(first.Variant ?? "")}</h2><p>{Text(first.Mixed!.Schedule)}.</p><p>Data: "
                + $"{Text(first.Data ?? "")}.</p>"
                + new Charts(results).MixedOverTime(work)
                + "<details><summary>What writing costs each "
                + $"query</summary>{Table($"mixed-{first.Id}", "Latencies in ms. The last column is the median over the idle median.", MixedReport.ByQuery(work))}</details>"
                + "<p class='quiet'>An answer must hold every row that was acknowledged before it was asked, "
                + "and may hold those in flight. Answers with rows in flight: "
                + $"{Text(string.Join(", ", work.Select(load => $"{load.Target} {load.Mixed!.AnswersInFlight:N0}")))}.</p>"
        );

    private static string Loads(RunResults results)
    {
        var charts = new Charts(results);
        string Section(string workload, string title, Func<List<Measurement>, string> body)
        {
            if (Of(results, workload) is not [var first, ..] loads)
            {
                return "";
            }

            return $"<h2>{title}</h2><p>{Count(first.Sensors)} "
                + $"sensors{(first.Data is null ? "" : $" ({Text(first.Data)})")}. "
                + $"Each load starts from an empty database. Latencies are in ms.</p>{body(loads)}";
        }

        string Details(List<Measurement> loads) =>
            $"<details><summary>All figures</summary>{Table(loads[0].Workload, "", Tables.Sweep(loads))}</details>";

        return Section("batching", "Batching", loads => charts.BatchLatency() + Details(loads))
            + Section("concurrency", "Concurrency", loads =>
                charts.RateByClients() + charts.ResourcesByClients() + Details(loads)
            )
            + Section("scaling", "Scaling", loads =>
                Table(
                    "table-7.2",
                    $"<b>Table 7.2.</b> {Count(loads[0].Rows)} rows, in batches of "
                        + $"{Count(loads[0].BatchSize)} from {loads[0].Clients} client(s). "
                        + "MB/s counts 24 bytes a row.",
                    Tables.Scaling(loads)
                )
                + charts.RateBySize()
                + charts.ResourcesByTime()
                + Details(loads)
            );
    }

    private static string Queries(RunResults results)
    {
        string QueryTable(int number)
        {
            if (Of(results, $"q{number}") is not [{ Query: { } query } first, ..] runs)
            {
                return "";
            }

            string bounds = query.Min is null ? "" : $", bounds {query.Min:#,0.###} and {query.Max:#,0.###}";
            string rows = runs.Max(run => run.Query!.MeanAnswerRows) is { } mean
                ? $" Mean rows in an answer: {mean:#,0.#}."
                : "";
            return Table(
                $"table-7.{number + 2}",
                $"<b>Table 7.{number + 2}. {Summary.TitleOf(first.Workload)}.</b> "
                    + $"{Text(query.Description)}{bounds}.{rows}",
                Tables.Query(runs)
            );
        }

        if (results.Measurements.Find(measurement => measurement.Query is not null) is not { } any)
        {
            return "";
        }

        return $"<h2>Queries</h2><p>Latency in ms, on {Count(any.Rows)} rows of {Count(any.Sensors)} sensors. "
            + "Every database gets the same windows. Only right answers are timed.</p>"
            + string.Concat(Enumerable.Range(1, 5).Select(QueryTable));
    }

    private static string SetUp(RunResults results)
    {
        string Server(TargetResult target)
        {
            if (target.Server is not { } server)
            {
                return "";
            }

            return $"""
                    <details><summary>{Text(target.Name)}: schema and settings</summary>
                    <pre>{Text(server.Schema)}</pre>
                    <pre>{Text(string.Join('\n', server.Settings.Select(setting => $"{setting.Key} = {setting.Value}")))}</pre>
                    {(target.Machine is null ? "" : $"<p>Its machine: {Text(Describe(target.Machine))}</p>")}
                    <p>Monitoring: {Text(target.Monitoring ?? Missing)}{(
                        target.KeptDatabase is null ? "" : $" Kept: the database {Text(target.KeptDatabase)}."
                    )}</p>
                    </details>
                    """;
        }

        TextTable resources = Tables.Resources(results.Measurements);
        return $"""
            <h2>Set-up and method</h2>
            {Table("servers", "", Tables.Servers(results))}
            {string.Concat(results.Targets.Select(Server))}
            {(
                resources.Rows.Count == 0
                    ? ""
                    : $"<details><summary>CPU, memory, disk and network of every measurement</summary>{Table("resources", "Means for the machine, then for the database's processes, where 100% is one core.", resources)}</details>"
            )}
            <p>The rows follow from seed {results.RowSeed} and the windows from seed {results.Seed}. After each load, all rows are read back and their count and checksum are compared with the oracle's.
            Each answer is compared after its clock has stopped: exactly, or for means, sums and deviations within {results.Tolerance:0e0} of the values' range.
            The clock runs from encoding, or in a mixed load from the scheduled start, to the acknowledgement or the last decoded row. Result caches are off.</p>
            <p class="quiet">SciTS {Text(results.ScitsVersion)} on {Text(results.Machine.Runtime ?? "")}, local data on {Text(
                results.Machine.Disk ?? ""
            )}.
            Figures and tables are numbered as in chapter 7 of J. Mostafa's thesis (KIT, 2025), which describes the SciTS benchmark.</p>
            """;
    }

    private static List<Measurement> Of(RunResults results, string workload) =>
        [.. Comparison.Typical(results).Where(measurement => measurement.Workload == workload)];

    private static string Describe(Machine machine) =>
        string.Join(
            ", ",
            new[]
            {
                machine.Processor,
                $"{Count(machine.Cores)} cores",
                $"{Bytes(machine.MemoryBytes)} of memory",
                machine.System,
            }.OfType<string>()
        );

    private static string List(string id, IEnumerable<string> markup)
    {
        if (string.Concat(markup.Select(item => $"<li>{item}</li>")) is not { Length: > 0 } items)
        {
            return "";
        }

        return $"<ul id='{id}'>{items}</ul>";
    }

    private static string Table(string id, string captionMarkup, TextTable table)
    {
        string Classes(int column, Emphasis emphasis) =>
            $"{(column < table.TextColumns ? "text" : "figure")}{(emphasis == Emphasis.None ? "" : $" {emphasis}".ToLowerInvariant())}";
        string Row(IEnumerable<Cell> cells, string tag) =>
            $"<tr>{string.Concat(cells.Select((cell, column) => $"<{tag} class='{Classes(column, cell.Emphasis)}'>{Text(cell.Text)}</{tag}>"))}</tr>\n";

        if (table.Rows.Count == 0)
        {
            return "";
        }

        return "<div class='scroll'><table "
            + $"id='{id}'>{(captionMarkup.Length > 0 ? $"<caption>{captionMarkup}</caption>" : "")}"
            + $"<thead>{Row(table.Header.Select(title => new Cell(title)), "th")}</thead><tbody>{string.Concat(table.Rows.Select(row => Row(row, "td")))}</tbody></table></div>";
    }

    private static string Text(string text) => WebUtility.HtmlEncode(text);
}
