using HdrHistogram;
using SciTS.Benchmark.Oracle;

namespace SciTS.Benchmark.Results;

/// <summary>Collects latencies in constant memory. Percentiles have three digits; the rest is exact.</summary>
internal sealed class Latencies
{
    private readonly LongHistogram histogram = new(TimeSpan.FromDays(2).Ticks, numberOfSignificantValueDigits: 3);
    private readonly Moments milliseconds = new();

    public void Add(TimeSpan latency)
    {
        histogram.RecordValue(Math.Min(latency.Ticks, histogram.HighestTrackableValue));
        milliseconds.Add(latency.TotalMilliseconds);
    }

    public LatencySummary? Summarise()
    {
        if (milliseconds.Count == 0)
        {
            return null;
        }

        return new LatencySummary(
            milliseconds.Count,
            milliseconds.Min,
            milliseconds.Mean,
            At(25),
            Median(),
            At(75),
            At(95),
            At(99),
            milliseconds.Max,
            milliseconds.StandardDeviation
        );
    }

    private double Median() => (AtRank((milliseconds.Count + 1) / 2) + AtRank((milliseconds.Count / 2) + 1)) / 2;

    // Percentiles use the nearest-rank method.
    private double At(int percent) => AtRank(((percent * milliseconds.Count) + 99) / 100);

    // The library rounds a rank to the nearest whole one, so it is asked for an exact rank.
    private double AtRank(long rank)
    {
        long ticks = histogram.GetValueAtPercentile(100 * (rank - 0.25) / milliseconds.Count);
        return Math.Clamp(TimeSpan.FromTicks(ticks).TotalMilliseconds, milliseconds.Min, milliseconds.Max);
    }
}
