namespace SciTS.Benchmark.Mixed;

/// <summary>
/// The mean and the highest of a figure in each of a fixed number of intervals, so that a longer run takes no more
/// memory.
/// </summary>
internal sealed class Timeline
{
    private const int MaxPoints = 120;
    private const double MinSeconds = 0.25;

    private readonly (long Count, double Sum, double Max)[] points;
    private readonly TimeSpan interval;

    public Timeline(TimeSpan length)
    {
        points = new (long, double, double)[(int)Math.Clamp(length.TotalSeconds / MinSeconds, 1, MaxPoints)];
        interval = length / points.Length;
    }

    public int Points => points.Length;

    public double Highest => points.Max(point => point.Max);

    public void Add(TimeSpan at, double value)
    {
        ref (long Count, double Sum, double Max) point = ref points[(int)Math.Min(at / interval, points.Length - 1)];
        point = (point.Count + 1, point.Sum + value, Math.Max(point.Max, value));
    }

    public double EndOf(int point) => ((point + 1) * interval).TotalSeconds;

    public double? MeanOf(int point) => points[point].Count == 0 ? null : points[point].Sum / points[point].Count;

    public double? MaxOf(int point) => points[point].Count == 0 ? null : points[point].Max;
}
