using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Workloads;

/// <summary>
/// When each batch and query of a mixed load is due, and what it holds. It follows from the seed, so every database
/// gets the same.
/// </summary>
internal sealed class MixedSchedule
{
    // The number of this random stream differs from those that the five queries use for their windows.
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

    /// <summary>
    /// The offered rate. For a file it is the rate of the part that is replayed, which may differ from the mean.
    /// </summary>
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

    /// <summary>
    /// A query is due at a random time within its slot, so that queries do not fall into step with batches.
    /// </summary>
    public TimeSpan QueryDue(long number) => TimeSpan.FromSeconds((number + Chance(number, 0)) / Load.QueriesPerSecond);

    /// <param name="present">The sensors' time when it is due, since the start of their history.</param>
    public (int Query, bool Recent, Question Question) Draw(long number, TimeSpan present)
    {
        int query = DrawQuery(number);
        bool recent = Chance(number, 2) < Load.RecentShare;
        TimeSpan window = plans[query].Query.Window;
        TimeSpan offset = recent ? present - window : Chance(number, 3) * (Load.History - window);
        long from = Data.Start + (Math.Max(0, offset.WholeMilliseconds()) * Timestamps.NanosecondsPerMillisecond);
        return (query, recent, plans[query].At(from));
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

    private int DrawQuery(long number)
    {
        double weight = Chance(number, 1) * plans.Sum(plan => plan.Query.Weight);
        for (int query = 0; query < plans.Length - 1; query++)
        {
            weight -= plans[query].Query.Weight;
            if (weight < 0)
            {
                return query;
            }
        }

        return plans.Length - 1;
    }

    private double Chance(long number, int purpose) =>
        SplitMix.Fraction(SplitMix.At(SplitMix.At(stream, number), purpose));
}
