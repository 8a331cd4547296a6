using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Reports;

/// <summary>One piece of work, with each target's measurement of it.</summary>
/// <param name="Ranked">The measurements that may be compared, fastest first.</param>
internal sealed record Ranking(string Label, IReadOnlyList<Measurement> Measurements, IReadOnlyList<Measurement> Ranked)
{
    // Two runs of one database differ by about this much.
    private const double SmallestLead = 1.1;

    /// <summary>
    /// How many times as fast as the second the first is. Null if there is no second, or it is too close to call.
    /// </summary>
    public double? Lead
    {
        get
        {
            if (Ranked.Count < 2)
            {
                return null;
            }

            double lead = Cost(Ranked[1]) / Cost(Ranked[0]);
            return lead >= SmallestLead ? lead : null;
        }
    }

    /// <summary>Ranks the targets for each load and query of a run. Mixed loads are not ranked.</summary>
    public static List<Ranking> AllOf(RunResults results)
    {
        HashSet<string> wrong = [.. WrongTargets(results)];
        List<Ranking> rankings = [];
        foreach (var work in Typical(results).Where(one => one.Mixed is null).GroupBy(one => one.Label))
        {
            bool anyCold = work.Any(one => one.Query?.Cold == true);

            // A database that was wrong once is ranked nowhere.
            IEnumerable<Measurement> ranked = work.Where(one =>
                !wrong.Contains(one.Target) && IsComparable(one, anyCold)
            );
            rankings.Add(new Ranking(work.Key, [.. work], [.. ranked.OrderBy(Cost)]));
        }

        return rankings;
    }

    /// <summary>
    /// Reduces the rounds of each piece of work to their median. If a round failed, that one is shown instead.
    /// </summary>
    public static List<Measurement> Typical(RunResults results)
    {
        if (results.Rounds == 1)
        {
            return results.Measurements;
        }

        return
        [
            .. results
                .Measurements.GroupBy(one => (one.Target, one.Label))
                .Select(rounds => MedianOfRounds.Of([.. rounds])),
        ];
    }

    public static IEnumerable<string> WrongTargets(RunResults results) =>
        results
            .Measurements.Where(measurement => measurement.Wrong > 0)
            .Select(measurement => measurement.Target)
            .Distinct();

    public Measurement? Of(string target) => Measurements.FirstOrDefault(measurement => measurement.Target == target);

    public bool IsClearWinner(Measurement measurement) => Lead is not null && ReferenceEquals(Ranked[0], measurement);

    /// <summary>
    /// Lower is faster. Loads go by the rate that is shown, because the median rate is not the rate of the median time.
    /// </summary>
    public static double Cost(Measurement measurement) =>
        (measurement.IsLoad ? 1 / measurement.RowsPerSecond : measurement.LatencyMs?.Median) ?? double.MaxValue;

    // A query whose answers were all empty is not ranked, and nor is a warm one beside cold ones.
    private static bool IsComparable(Measurement measurement, bool anyCold)
    {
        if (!measurement.Verified)
        {
            return false;
        }

        return measurement.Query is not { } query || (query.MeanAnswerRows != 0 && query.Cold == anyCold);
    }
}
