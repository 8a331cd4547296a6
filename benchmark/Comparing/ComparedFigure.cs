using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Comparing;

/// <summary>A figure that <c>scits bench compare</c> reports, and how to read it from one round.</summary>
/// <param name="Read">Returns null if the round lacks the figure.</param>
internal sealed record ComparedFigure(string Name, bool HigherIsBetter, Func<Measurement, RoundFigure?> Read)
{
    // The standard error of a median, divided by that of a mean.
    private const double MedianError = 1.253;

    // The interquartile range of a normal distribution, in standard deviations.
    private const double QuartileRange = 1.349;

    private static readonly ComparedFigure[] OfQuery = [new("median, ms", false, one => Median(one.LatencyMs))];

    private static readonly ComparedFigure[] OfMixedLoad =
    [
        new("write median, ms", false, one => Median(one.LatencyMs)),
        new("write p99, ms", false, one => Tail(one.LatencyMs)),
        new("query median, ms", false, one => Median(one.Mixed?.Queries?.LatencyMs)),
        new("query p99, ms", false, one => Tail(one.Mixed?.Queries?.LatencyMs)),
        new("freshness median, ms", false, one => Median(one.Mixed?.FreshnessMs)),
    ];

    private static readonly ComparedFigure[] OfLoad =
    [
        new("rows/s", true, Rate),
        new("bytes a sample", false, DiskBytes),
    ];

    public static IReadOnlyList<ComparedFigure> AllOf(Measurement work) =>
        work switch
        {
            { Query: not null } => OfQuery,
            { Mixed: not null } => OfMixedLoad,
            _ => OfLoad,
        };

    public RoundFigure[] ReadAll(IEnumerable<Measurement> rounds) => [.. rounds.Select(Read).OfType<RoundFigure>()];

    private static RoundFigure? Median(LatencySummary? ms)
    {
        if (ms is not { Median: > 0 })
        {
            return null;
        }

        return new RoundFigure(ms.Median, RelativeErrorOfMedian(ms));
    }

    // A tail is far less certain than a median, so the distance from p95 to p99 is added to its error.
    private static RoundFigure? Tail(LatencySummary? ms)
    {
        if (ms is not { Median: > 0 })
        {
            return null;
        }

        double error = Math.Log(ms.P99 / ms.P95) + RelativeErrorOfMedian(ms);
        return new RoundFigure(ms.P99, error * Math.Min(1, 10 / Math.Sqrt(ms.Count)));
    }

    private static RoundFigure? Rate(Measurement load)
    {
        if (load is not { RowsPerSecond: > 0, LatencyMs: { Mean: > 0 } ms })
        {
            return null;
        }

        return new RoundFigure(load.RowsPerSecond.Value, (ms.Stddev ?? ms.Mean) / ms.Mean / Math.Sqrt(ms.Count));
    }

    private static RoundFigure? DiskBytes(Measurement load)
    {
        if (load.DiskBytesPerSample is not > 0)
        {
            return null;
        }

        return new RoundFigure(load.DiskBytesPerSample.Value);
    }

    private static double RelativeErrorOfMedian(LatencySummary ms) =>
        MedianError * (ms.P75 - ms.P25) / QuartileRange / Math.Sqrt(ms.Count) / ms.Median;
}
