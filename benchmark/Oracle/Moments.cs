namespace SciTS.Benchmark.Oracle;

/// <summary>Summary statistics in constant memory, with Welford's update for the variance.</summary>
internal sealed class Moments
{
    private double runningMean;
    private double roundedSum;
    private double lostInRounding;

    public long Count { get; private set; }

    public double Min { get; private set; } = double.PositiveInfinity;

    public double Max { get; private set; } = double.NegativeInfinity;

    public double Sum => roundedSum - lostInRounding;

    public double Mean => Sum / Count;

    /// <summary>The sum of the squared distances from the mean.</summary>
    public double Squares { get; private set; }

    /// <summary>The sample form; null for fewer than two values.</summary>
    public double? StandardDeviation => Count < 2 ? null : Math.Sqrt(Squares / (Count - 1));

    public void Add(double value)
    {
        Count++;
        Min = Math.Min(Min, value);
        Max = Math.Max(Max, value);

        // Kahan's summation.
        double term = value - lostInRounding;
        double next = roundedSum + term;
        lostInRounding = next - roundedSum - term;
        roundedSum = next;

        double step = value - runningMean;
        runningMean += step / Count;
        Squares += step * (value - runningMean);
    }
}
