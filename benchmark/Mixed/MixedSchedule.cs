using SciTS.Benchmark.Data;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Mixed;

/// <summary>
/// When each batch and query of a mixed load is due, and what it holds. It follows from the seed, so every database
/// gets the same.
/// </summary>
internal sealed class MixedSchedule
{
    // Apart from the streams of the five queries' windows.
    private const int Stream = 100;

    private readonly QueryPlan[] plans;
    private readonly ulong stream;

    /// <exception cref="InputException">The load is past a limit, or a query cannot be asked of its data.</exception>
    public MixedSchedule(Workload workload, MixedLoad load)
    {
        WorkloadLimits.Check(load);
        Load = load;
        Data = load.Data;
        History = load.DataUntil(load.History);
        plans = [.. load.Queries.Select(query => new QueryPlan(workload, query, History))];
        stream = SplitMix.At((ulong)workload.Seed, Stream);
    }

    public MixedLoad Load { get; }

    public Dataset Data { get; }

    public Dataset History { get; }

    /// <summary>A file's rate within the duration need not be its mean.</summary>
    public double OfferedRowsPerSecond
    {
        get
        {
            if (Load.Shape.Recording is null)
            {
                return Load.RowsPerSecond;
            }

            return (Data.Rows - History.Rows) / Load.Duration.TotalSeconds;
        }
    }

    public long Batches => (long)Math.Ceiling(Load.Duration.TotalSeconds * Load.BatchesPerSecond);

    /// <summary>A batch holds the rows that came due since the one before.</summary>
    public TimeSpan BatchDue(long number) =>
        TimeSpan.FromMicroseconds(
            (long)Math.Min((number + 1) * 1e6 / Load.BatchesPerSecond, Load.Duration.TotalMicroseconds)
        );

    public long FirstRowOf(long batch) =>
        Data.Pattern!.RowsDueBefore((Load.History + BatchDue(batch - 1)).Ticks / TimeSpan.TicksPerMicrosecond);

    public long QueriesIn(TimeSpan duration) =>
        plans.Length == 0 ? 0 : (long)(duration.TotalSeconds * Load.QueriesPerSecond);

    /// <summary>Anywhere in its own slot, so that queries do not fall into step with the batches.</summary>
    public TimeSpan QueryDue(long number) => TimeSpan.FromSeconds((number + Chance(number, 0)) / Load.QueriesPerSecond);

    /// <param name="present">The sensors' time when it is due, since the start of their history.</param>
    public (int Query, bool Recent, Question Question) Draw(long number, TimeSpan present)
    {
        double weight = Chance(number, 1) * plans.Sum(plan => plan.Query.Weight);
        int query = 0;
        while (query < plans.Length - 1 && (weight -= plans[query].Query.Weight) >= 0)
        {
            query++;
        }

        bool recent = Chance(number, 2) < Load.RecentShare;
        TimeSpan window = plans[query].Query.Window;
        long from = Math.Max(
            0,
            (recent ? present - window : Chance(number, 3) * (Load.History - window)).WholeMilliseconds()
        );
        return (query, recent, plans[query].At(Data.Start + (from * Timestamps.NanosecondsPerMillisecond)));
    }

    public IEnumerable<Question> OneOfEach() => plans.Select(plan => plan.At(Data.Start));

    /// <returns>Null unless the load meets a part of a file that is not like the whole.</returns>
    public string? UnevennessNote()
    {
        if (Math.Abs((OfferedRowsPerSecond / Load.RowsPerSecond) - 1) > 0.1)
        {
            return $"The mixed load's {Durations.Format(Load.Duration)} meet a part of the file with "
                + $"{OfferedRowsPerSecond:#,0.#} rows/s, "
                + $"and its mean is {Load.RowsPerSecond:#,0.#}. A longer duration comes closer to that.";
        }

        return null;
    }

    private double Chance(long number, int purpose) =>
        SplitMix.Fraction(SplitMix.At(SplitMix.At(stream, number), purpose));
}
