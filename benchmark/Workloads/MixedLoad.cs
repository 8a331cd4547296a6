using SciTS.Benchmark.Data;
using SciTS.Benchmark.Results;
using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>Writers and readers at once, each on a schedule that does not wait for the database.</summary>
/// <param name="Shape">Has rates of its own, or a recording.</param>
/// <param name="Origin">Where it was asked for, for errors.</param>
internal sealed record MixedLoad(long Seed, int Sensors, long Start, DataShape Shape, Setting Origin)
{
    public const string Name = "mixed";

    public TimeSpan Duration { get; init; } = TimeSpan.FromMinutes(1);

    /// <summary>How much of the sensors' past is loaded first.</summary>
    public TimeSpan History { get; init; } = TimeSpan.FromMinutes(5);

    /// <summary>How long the queries first run with no writer.</summary>
    public TimeSpan Baseline { get; init; } = TimeSpan.FromSeconds(10);

    public int Writers { get; init; } = 4;

    public int Readers { get; init; } = 4;

    public double BatchesPerSecond { get; init; } = 10;

    public double QueriesPerSecond { get; init; } = 10;

    /// <summary>The share of queries whose window ends at the present. The other windows lie in the history.</summary>
    public double RecentShare { get; init; } = 0.8;

    public IReadOnlyList<WorkloadQuery> Queries { get; init; } = [];

    public MixedLimits Limits { get; init; } = new(WriteMs: 1000, QueryMs: 1000, FreshnessMs: 2000);

    /// <summary>
    /// Whether it is a step in a search for the capacity, which is expected to overload the database now and then.
    /// </summary>
    public bool IsTrial { get; init; }

    /// <summary>The rows of the history, followed by those of the run.</summary>
    public Dataset Data => DataUntil(History + Duration);

    public Dataset DataUntil(TimeSpan end)
    {
        Dataset data = new Dataset(Seed, Sensors, Rows: 1, Start, end).Shaped(Shape);
        return data with { Rows = data.Pattern!.RowsDueBefore((long)end.TotalMicroseconds), Span = end };
    }

    public double RowsPerSecond => DataUntil(TimeSpan.Zero).Pattern!.RowsPerSecond;

    /// <summary>Names each query's sensors and bounds, which <see cref="Describe"/> leaves out.</summary>
    public string DescribeSensors() =>
        string.Join(
            "; ",
            Queries.Select(query =>
                $"{query.Name} of sensors {string.Join(' ', query.Sensors)} {query.Bounds}".TrimEnd()
            )
        );

    /// <summary>Saved results are matched by this text, so it must not change.</summary>
    public string Describe()
    {
        string writes =
            $"{Durations.Format(Duration)} on {Durations.Format(History)} of history; "
            + $"{BatchesPerSecond:#,0.###} batches a second from {Writers} writer(s)";
        if (Queries.Count == 0)
        {
            return writes;
        }

        IEnumerable<string> mix = Queries.Select(query =>
            $"{query.Weight:0.###} x {query.Name.ToUpperInvariant()} ({query.Describe()})"
        );
        return $"{writes}; {QueriesPerSecond:#,0.###} queries a second from {Readers} reader(s), "
            + $"{100 * RecentShare:0.#}% on recent windows: {string.Join(", ", mix)}";
    }
}
