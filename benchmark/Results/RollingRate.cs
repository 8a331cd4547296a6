namespace SciTS.Benchmark.Results;

/// <summary>Follows a load's rate. A point ends with a batch, so that none is cut between two points.</summary>
/// <param name="wanted">The least time between points. It doubles whenever there are too many.</param>
internal sealed class RollingRate(TimeSpan? wanted)
{
    private readonly int maxPoints = wanted is null ? 40 : 2000;
    private TimeSpan interval = wanted ?? TimeSpan.FromMilliseconds(250);
    private List<(TimeSpan Elapsed, long Rows)> checkpoints = [(TimeSpan.Zero, 0)];
    private (TimeSpan Elapsed, long Rows) latest;

    public void Add(TimeSpan elapsed, int rows)
    {
        latest = (elapsed, latest.Rows + rows);
        if (elapsed - checkpoints[^1].Elapsed >= interval)
        {
            checkpoints.Add(latest);
        }

        if (checkpoints.Count > maxPoints)
        {
            checkpoints = [.. checkpoints.Where((_, index) => index % 2 == 0)];
            interval *= 2;
        }
    }

    /// <summary>
    /// The time after the last whole interval is merged into it, because alone it may hold just a few batches that
    /// ended together.
    /// </summary>
    public List<RatePoint> Points()
    {
        List<(TimeSpan Elapsed, long Rows)> ends = [.. checkpoints.Take(Math.Max(1, checkpoints.Count - 1)), latest];
        List<RatePoint> points = [];
        for (int i = 1; i < ends.Count; i++)
        {
            double seconds = (ends[i].Elapsed - ends[i - 1].Elapsed).TotalSeconds;
            double rate = (ends[i].Rows - ends[i - 1].Rows) / seconds;
            points.Add(new RatePoint(ends[i].Elapsed.TotalSeconds, ends[i].Rows, rate));
        }

        return points;
    }
}
