namespace SciTS.Ingest.Answers.Plots;

/// <summary>
/// One line of a plot, in bounded memory. Time is cut into slices narrower than a pixel, and each keeps its first, lowest,
/// highest and last point, so the line looks as it would with all of them. The slices widen as the points come.
/// </summary>
internal sealed class Trace
{
    private const int MostSlices = 2560;

    private List<Slice> slices = [];
    private int widthBits;

    public IEnumerable<Point> Points =>
        slices.SelectMany(slice => new[] { slice.First, slice.Lowest, slice.Highest, slice.Last }.Distinct().OrderBy(point => point.Time));

    /// <summary>Points come in time order.</summary>
    public void Add(long time, double value)
    {
        var point = new Point(time, value);
        Merge(new Slice(point, point, point, point));
        while (slices.Count > MostSlices)
        {
            List<Slice> narrow = slices;
            (slices, widthBits) = ([], widthBits + 1);
            narrow.ForEach(Merge);
        }
    }

    private void Merge(Slice next)
    {
        if (slices is [.., var last] && last.First.Time >> widthBits == next.First.Time >> widthBits)
        {
            slices[^1] = new Slice(
                last.First,
                next.Lowest.Value < last.Lowest.Value ? next.Lowest : last.Lowest,
                next.Highest.Value > last.Highest.Value ? next.Highest : last.Highest,
                next.Last
            );
        }
        else
        {
            slices.Add(next);
        }
    }

    internal readonly record struct Point(long Time, double Value);

    private readonly record struct Slice(Point First, Point Lowest, Point Highest, Point Last);
}
