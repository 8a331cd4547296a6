namespace SciTS.Benchmark.Results;

/// <summary>Follows a load's rate. A point ends with a batch, so that none is cut between two points.</summary>
/// <param name="wanted">The least time between points. It doubles whenever there are too many.</param>
internal sealed class RollingRate(TimeSpan? wanted)
{
    private readonly int mostPoints = wanted is null ? 40 : 2000;
    private TimeSpan interval = wanted ?? TimeSpan.FromMilliseconds(250);
    private List<(TimeSpan Elapsed, long Rows)> marks = [(TimeSpan.Zero, 0)];
    private (TimeSpan Elapsed, long Rows) latest;

    public void Add(TimeSpan elapsed, int rows)
    {
        latest = (elapsed, latest.Rows + rows);
        if (elapsed - marks[^1].Elapsed >= interval)
        {
            marks.Add(latest);
        }

        if (marks.Count > mostPoints)
        {
            marks = [.. marks.Where((_, index) => index % 2 == 0)];
            interval *= 2;
        }
    }

    /// <summary>
    /// What is left after the last whole interval joins it: alone it may be a few batches that ended together.
    /// </summary>
    public List<RatePoint> Points()
    {
        List<(TimeSpan Elapsed, long Rows)> ends = [.. marks.Take(Math.Max(1, marks.Count - 1)), latest];
        return
        [
            .. ends.Zip(ends.Skip(1), (from, to) =>
                new RatePoint(
                    to.Elapsed.TotalSeconds,
                    to.Rows,
                    (to.Rows - from.Rows) / (to.Elapsed - from.Elapsed).TotalSeconds
                )
            ),
        ];
    }
}
