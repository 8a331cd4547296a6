using SciTS.Core.Questions;

namespace SciTS.Store.Shards;

/// <summary>The times in which a shard's samples have changed since their steps were last summarised.</summary>
internal sealed class UnsummarisedHours
{
    private const int AllMonths = 0;

    // One window for each month keeps a sample from a clock that is years off from taking in all the time between.
    private readonly Dictionary<int, Window> windows = [];

    public void AddAll() => Add(AllMonths, new Window(long.MinValue, long.MaxValue));

    public void Add(int month, Window window)
    {
        lock (windows)
        {
            Window earlier = windows.GetValueOrDefault(month, window);
            windows[month] = new Window(Math.Min(earlier.From, window.From), Math.Max(earlier.To, window.To));
        }
    }

    /// <summary>Removes the times before <paramref name="end"/>, and gives them.</summary>
    public List<Window> TakeBefore(long end)
    {
        lock (windows)
        {
            List<Window> taken = [];
            foreach ((int month, Window window) in windows.Where(entry => entry.Value.From < end).ToList())
            {
                taken.Add(window with { To = Math.Min(window.To, end) });
                if (window.To > end)
                {
                    windows[month] = window with { From = end };
                }
                else
                {
                    windows.Remove(month);
                }
            }

            return taken;
        }
    }
}
