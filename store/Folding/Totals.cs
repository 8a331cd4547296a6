using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Store.Folding;

/// <summary>What one bucket has of one sensor or of several, and the value of each function for that.</summary>
internal struct Totals
{
    public Statistics Values;

    /// <summary>Each step weighs its nanoseconds.</summary>
    public Moments Steps;

    public double? Increase;
    public double? Rate;
    public bool IsWeightedByTime;

    public readonly bool IsEmpty => !Values.HasValue && Steps.Weight == 0;

    public void Add(in Totals other)
    {
        Values.Add(other.Values);
        Steps.Add(other.Steps);
        Increase = Increase + other.Increase ?? Increase ?? other.Increase;
        Rate = Rate + other.Rate ?? Rate ?? other.Rate;
        IsWeightedByTime = other.IsWeightedByTime;
    }

    /// <returns>Null if the function has no value here.</returns>
    public readonly double? ValueOf(QueryFunction function)
    {
        if (function.Statistic is { } statistic)
        {
            return Values.HasValue ? ValueOf(statistic) : null;
        }

        if (function == QueryFunction.Integral)
        {
            return Steps.Weight > 0 ? Steps.Total / Timestamps.NanosecondsPerSecond : null;
        }

        if (function == QueryFunction.KnownSeconds)
        {
            return IsWeightedByTime && Steps.Weight > 0 ? Steps.Weight / Timestamps.NanosecondsPerSecond : null;
        }

        return function == QueryFunction.Increase ? Increase : Rate;
    }

    private readonly double? ValueOf(AggregateFunction statistic) =>
        statistic switch
        {
            AggregateFunction.Avg => Mean(),
            AggregateFunction.Stddev => StandardDeviation(),
            AggregateFunction.Min => Values.Min,
            AggregateFunction.Max => Values.Max,
            AggregateFunction.Sum => Values.Samples.Total,
            AggregateFunction.Count => Values.Samples.Weight,
            AggregateFunction.First => Values.First.Value,
            AggregateFunction.Last => Values.Last.Value,
            _ => throw new ArgumentOutOfRangeException(nameof(statistic)),
        };

    // Here and below, rounding must not give a constant signal another mean, or a spread.
    private readonly double? Mean()
    {
        Moments moments = IsWeightedByTime ? Steps : Values.Samples;
        if (moments.Weight == 0)
        {
            return null;
        }

        return Values.Min == Values.Max ? Values.Min : moments.Total / moments.Weight;
    }

    private readonly double? StandardDeviation()
    {
        Moments moments = IsWeightedByTime ? Steps : Values.Samples;
        double divisor = IsWeightedByTime ? moments.Weight : moments.Weight - 1;
        if (divisor <= 0)
        {
            return null;
        }

        return Values.Min == Values.Max ? 0 : Math.Sqrt(moments.Squares / divisor);
    }
}
