namespace SciTS.Client.Formats.Plots;

/// <summary>
/// One line of a plot, in bounded memory. Time is cut into slices narrower than a pixel, and each keeps its first,
/// lowest, highest and last point, so the line looks as it would with all of them. The slices widen as the points come.
/// </summary>
internal sealed class Trace
{
    private const int MaxSlices = 2560;

    private readonly Slice[] slices = new Slice[MaxSlices];
    private int count;
    private int widthBits;

    public IEnumerable<Point> Points
    {
        get
        {
            Point? previous = null;
            foreach ((Point first, Point lowest, Point highest, Point last) in slices.Take(count))
            {
                Point[] inTimeOrder =
                    lowest.Time < highest.Time ? [first, lowest, highest, last] : [first, highest, lowest, last];
                foreach (Point point in inTimeOrder)
                {
                    if (point != previous)
                    {
                        yield return point;
                    }

                    previous = point;
                }
            }
        }
    }

    /// <summary>Points come in time order.</summary>
    public void Add(long time, double value)
    {
        var point = new Point(time, value);
        Merge(new Slice(point, point, point, point));
        while (count == MaxSlices)
        {
            count = 0;
            widthBits++;
            Array.ForEach(slices, Merge);
        }
    }

    private void Merge(Slice next)
    {
        if (count > 0 && slices[count - 1] is var last && last.First.Time >> widthBits == next.First.Time >> widthBits)
        {
            slices[count - 1] = new Slice(
                last.First,
                next.Lowest.Value < last.Lowest.Value ? next.Lowest : last.Lowest,
                next.Highest.Value > last.Highest.Value ? next.Highest : last.Highest,
                next.Last
            );
        }
        else
        {
            slices[count++] = next;
        }
    }

    internal readonly record struct Point(long Time, double Value);

    private readonly record struct Slice(Point First, Point Lowest, Point Highest, Point Last);
}
