using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Reports;

/// <summary>Sums up the rounds of one piece of work on one target as a single measurement.</summary>
internal static class MedianOfRounds
{
    /// <summary>Each figure is the median of its own values. Series over time are those of a middle round.</summary>
    public static Measurement Of(IReadOnlyList<Measurement> rounds)
    {
        // A median must not hide a fault.
        if (rounds.FirstOrDefault(round => !round.HasFigures) is { } failed)
        {
            return failed;
        }

        Measurement middle = rounds.OrderBy(Ranking.Cost).ElementAt(rounds.Count / 2);

        // The tables show every round of a mixed load, so only the chart uses this one.
        if (middle.Mixed is not null)
        {
            return middle;
        }

        return middle with
        {
            Seconds = Median(rounds.Select(round => round.Seconds)),
            RowsPerSecond = Median(rounds.Select(round => round.RowsPerSecond)),
            MegabytesPerSecond = Median(rounds.Select(round => round.MegabytesPerSecond)),
            DiskBytesPerSample = Median(rounds.Select(round => round.DiskBytesPerSample)),
            ClientBusyPercent = Median(rounds.Select(round => round.ClientBusyPercent)),
            LatencyMs = Median([.. rounds.Select(round => round.LatencyMs).OfType<LatencySummary>()]),
            Resources = Median([.. rounds.Select(round => round.Resources).OfType<ResourceSample>()]),
        };
    }

    private static ResourceSample? Median(List<ResourceSample> rounds)
    {
        if (rounds.Count == 0)
        {
            return null;
        }

        return ResourceSample.Combine(rounds[0].Seconds, figure => Median(rounds.Select(figure)));
    }

    private static LatencySummary? Median(List<LatencySummary> rounds)
    {
        if (rounds.Count == 0)
        {
            return null;
        }

        double Of(Func<LatencySummary, double?> figure) => Median(rounds.Select(figure))!.Value;
        return new LatencySummary(
            rounds[0].Count,
            Of(round => round.Min),
            Of(round => round.Mean),
            Of(round => round.P25),
            Of(round => round.Median),
            Of(round => round.P75),
            Of(round => round.P95),
            Of(round => round.P99),
            Of(round => round.Max),
            Median(rounds.Select(round => round.Stddev))
        );
    }

    private static double? Median(IEnumerable<double?> values)
    {
        double[] sorted = [.. values.OfType<double>().Order()];
        if (sorted.Length == 0)
        {
            return null;
        }

        return (sorted[(sorted.Length - 1) / 2] + sorted[sorted.Length / 2]) / 2;
    }
}
