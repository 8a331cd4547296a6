using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;

namespace SciTS.Benchmark.Reports;

/// <summary>
/// The paper's figures 7.3 to 7.7 and the charts of mixed loads, drawn from the measurements that passed their check.
/// </summary>
internal sealed class Charts(RunResults results)
{
    private const int Wide = 1000,
        Half = 500,
        Third = 340;

    public string BatchLatency() =>
        Figure(
            "7.3",
            "Latency of one batch, by its size. A box spans the quartiles around the median; "
                + "its whiskers reach the fastest and the slowest batch.",
            Collect<LatencySummary>("batching", ByClients, load => [(load.BatchSize!.Value, load.LatencyMs!)])
                is [_, ..] series
                ? [(SvgChart.Boxes(Wide, series, "Rows in a batch", "Latency (ms, log scale)"), Keys(series))]
                : []
        );

    public string RateByClients() =>
        Figure(
            "7.4",
            "Ingestion rate, by the number of clients.",
            [ByClientsChart(Wide, "Million rows/s", load => load.RowsPerSecond / 1e6)]
        );

    public string ResourcesByClients() =>
        Figure(
            "7.5",
            "Mean CPU and memory use of the server's machine, by the number of clients. "
                + "A load that is over before Glances refreshes has no point.",
            [
                ByClientsChart(Third, "CPU, total (%)", load => load.Resources?.CpuPercent),
                ByClientsChart(Third, "CPU, user (%)", load => load.Resources?.CpuUserPercent),
                ByClientsChart(Third, "Memory used (GB)", load => load.Resources?.MemoryUsedBytes / 1e9),
            ]
        );

    public string RateBySize() =>
        Figure(
            "7.6",
            "Rolling ingestion rate as the table grows.",
            [
                Lines(
                    Wide,
                    Collect(
                        "scaling",
                        _ => "",
                        load => load.RollingRate!.Select(point => (point.Rows / 1e6, point.RowsPerSecond / 1e6))
                    ),
                    Axis.Linear,
                    "Million rows in the table",
                    "Million rows/s"
                ),
            ]
        );

    public string ResourcesByTime() =>
        Figure(
            "7.7",
            "I/O wait, memory and swap of the server's machine during that load.",
            [
                ByTimeChart("I/O wait (%)", sample => sample.IoWaitPercent),
                ByTimeChart("Memory used (%)", sample => sample.MemoryPercent),
                ByTimeChart("Swap used (MB)", sample => sample.SwapUsedBytes / 1e6),
            ]
        );

    /// <param name="loads">One piece of work, on each target.</param>
    public string MixedOverTime(IEnumerable<Measurement> loads)
    {
        (string, (string, int)[]) Chart(string title, Func<MixedPoint, double?> figure) =>
            Lines(
                Half,
                [
                    .. from load in loads
                    let points = load.Mixed!.Timeline.Where(point => figure(point) is not null)
                        .Select(point => (point.Seconds, figure(point)!.Value))
                        .ToList()
                    where points.Count > 0
                    select new Series<double>(load.Target, StyleOf(load.Target), points),
                ],
                Axis.Linear,
                "Seconds into the load",
                title
            );

        return Figure(
            number: null,
            "The worst of each interval, by when an operation was due.",
            [
                Chart("Write latency (ms)", point => point.WriteMaxMs),
                Chart("Query latency (ms)", point => point.QueryMaxMs),
                Chart("Batches due and not acknowledged", point => point.WriteBacklog),
                Chart("Acknowledged to visible (ms)", point => point.FreshnessMaxMs),
            ]
        );
    }

    /// <returns>Nothing unless the run is a search for the capacity.</returns>
    public string SearchByLoad()
    {
        List<Measurement> trials =
        [
            .. results.Measurements.Where(one =>
                one is { Mixed.Trial: true } && !Comparison.WrongTargets(results).Contains(one.Target)
            ),
        ];
        (string, (string, int)[]) Chart(string title, Func<MixedFigures, LaneFigures?> lane) =>
            Lines(
                Half,
                [
                    .. from trial in trials
                    let slowest = lane(trial.Mixed!)?.LatencyMs?.P99
                    where slowest is not null
                    orderby trial.Mixed!.OfferedRowsPerSecond, slowest
                    group (trial.Mixed!.OfferedRowsPerSecond / 1e3, slowest.Value) by trial.Target into line
                    select new Series<double>(line.Key, StyleOf(line.Key), [.. line]),
                ],
                Axis.Linear,
                "Thousand rows/s offered",
                title
            );

        if (trials is not [{ Mixed.Limits: var limits }, ..])
        {
            return "";
        }

        return Figure(
            number: null,
            $"Every run of the search. The limits are {limits.WriteMs:N0} ms for writes and "
                + $"{limits.QueryMs:N0} ms for queries.",
            [
                Chart("Write latency at p99 (ms)", mixed => mixed.Writes),
                Chart("Query latency at p99 (ms)", mixed => mixed.Queries),
            ]
        );
    }

    private static string ByClients(Measurement load) => load.Clients == 1 ? "1 client" : $"{load.Clients} clients";

    private static (string Name, int Style)[] Keys<T>(List<Series<T>> series) =>
        [.. series.Select(one => (one.Name, one.Style))];

    private static (string Svg, (string, int)[] Keys) Lines(
        int width,
        List<Series<double>> series,
        Func<IEnumerable<double>, Axis> xAxis,
        string xTitle,
        string yTitle
    ) => (series.Count > 0 ? SvgChart.Lines(width, series, xAxis, xTitle, yTitle) : "", Keys(series));

    private static string Figure(
        string? number,
        string caption,
        (string Svg, (string Name, int Style)[] Keys)[] charts
    ) =>
        (
            number is null
                ? "<figure class='pairs'><figcaption>"
                : $"<figure id='figure-{number}'><figcaption><b>Figure {number}.</b> "
        )
        + $"{caption}</figcaption>"
        + (
            charts.Any(chart => chart.Keys.Length > 0)
                ? $"{SvgChart.Legend(charts.SelectMany(chart => chart.Keys).Distinct())}<div "
                    + $"class='charts'>{string.Concat(charts.Select(chart => chart.Svg))}</div>"
                : "<p class='quiet'>No measurement has these figures.</p>"
        )
        + "</figure>";

    private (string, (string, int)[]) ByClientsChart(int width, string title, Func<Measurement, double?> figure) =>
        Lines(
            width,
            Collect<double>(
                "concurrency",
                load => $"batches of {load.BatchSize:N0}",
                load => figure(load) is { } value ? [(load.Clients, value)] : []
            ),
            Axis.Categories,
            "Clients",
            title
        );

    private (string, (string, int)[]) ByTimeChart(string title, Func<ResourceSample, double?> figure) =>
        Lines(
            Third,
            Collect(
                "scaling",
                _ => "",
                load =>
                    from sample in load.ResourceSeries ?? []
                    let value = figure(sample)
                    where value is not null
                    select (sample.Seconds, value.Value)
            ),
            Axis.Linear,
            "Seconds into the load",
            title
        );

    // The four usual databases keep their colours from one report to the next.
    private int StyleOf(string target) =>
        TargetKind.DefaultNames.Union(results.Targets.Select(one => one.Name)).ToList().IndexOf(target);

    /// <summary>
    /// One series for each target or, if the sweep also varies something else, for each target and variant.
    /// </summary>
    private List<Series<T>> Collect<T>(
        string workload,
        Func<Measurement, string> variantOf,
        Func<Measurement, IEnumerable<(double X, T Y)>> pointsOf
    )
    {
        List<Measurement> loads =
        [
            .. Comparison
                .Typical(results)
                .Where(measurement => measurement.Workload == workload && measurement.HasFigures),
        ];

        // The null target is a hundred times faster, and would flatten every other line.
        if (loads.Exists(load => load.Verified))
        {
            loads = [.. loads.Where(load => load.Verified)];
        }

        string VariantOf(Measurement load) => $"{variantOf(load)} {load.Variant}".Trim();
        List<string> variants = [.. loads.Select(VariantOf).Distinct()];
        return
        [
            .. from load in loads
            group load by (load.Target, Variant: VariantOf(load)) into line
            let style = (StyleOf(line.Key.Target) * variants.Count) + variants.IndexOf(line.Key.Variant)
            let points = line.SelectMany(pointsOf).OrderBy(point => point.X).ToList()
            where points.Count > 0
            select new Series<T>(
                variants.Count > 1 ? $"{line.Key.Target}, {line.Key.Variant}" : line.Key.Target,
                style,
                points
            ),
        ];
    }
}
