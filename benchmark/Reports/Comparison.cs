using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Reports;

/// <summary>One piece of work, with each target's measurement of it.</summary>
/// <param name="Ranked">Those that may be compared, the fastest first.</param>
public sealed record Comparison(
    string Label,
    IReadOnlyList<Measurement> Measurements,
    IReadOnlyList<Measurement> Ranked
)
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
            if (Ranked is [var best, var next, ..] && Cost(next) / Cost(best) is >= SmallestLead and var lead)
            {
                return lead;
            }

            return null;
        }
    }

    /// <summary>
    /// A database that gave one wrong answer is ranked nowhere. Nor is a query whose answers were all empty, or a warm
    /// one beside cold ones.
    /// </summary>
    public static List<Comparison> AllOf(RunResults results)
    {
        HashSet<string> wrong = [.. WrongTargets(results)];
        Comparison Compare(IGrouping<string, Measurement> work)
        {
            bool anyCold = work.Any(measurement => measurement.Query?.Cold == true);
            IEnumerable<Measurement> ranked = work.Where(measurement =>
                    measurement.Verified && !wrong.Contains(measurement.Target)
                )
                .Where(measurement =>
                    measurement.Query is not { } query || (query.MeanAnswerRows != 0 && query.Cold == anyCold)
                );
            return new Comparison(work.Key, [.. work], [.. ranked.OrderBy(Cost)]);
        }

        return
        [
            .. Typical(results)
                .Where(measurement => measurement.Mixed is null)
                .GroupBy(measurement => measurement.Label)
                .Select(Compare),
        ];
    }

    /// <summary>
    /// Of each piece of work's rounds the median or, so that no fault is hidden, the first that failed.
    /// </summary>
    public static List<Measurement> Typical(RunResults results)
    {
        if (results.Rounds == 1)
        {
            return results.Measurements;
        }

        return
        [
            .. from measurement in results.Measurements
            group measurement by (measurement.Target, measurement.Label) into rounds
            select MedianOfRounds.Of([.. rounds]),
        ];
    }

    public static IEnumerable<string> WrongTargets(RunResults results) =>
        results
            .Measurements.Where(measurement => measurement.Wrong > 0)
            .Select(measurement => measurement.Target)
            .Distinct();

    public Measurement? Of(string target) => Measurements.FirstOrDefault(measurement => measurement.Target == target);

    public bool IsClearWinner(Measurement measurement) => Lead is not null && ReferenceEquals(Ranked[0], measurement);

    /// <summary>Loads go by the rate that is shown: the median of rates is not that of the median time.</summary>
    internal static double Cost(Measurement measurement) =>
        (measurement.IsLoad ? 1 / measurement.RowsPerSecond : measurement.LatencyMs?.Median) ?? double.MaxValue;
}
