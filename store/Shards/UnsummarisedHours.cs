using SciTS.Core.Questions;

namespace SciTS.Store.Shards;

/// <summary>The times in which a shard's samples have changed since their steps were last summarised.</summary>
internal sealed class UnsummarisedHours
{
    private readonly List<Window> windows = [];

    public void AddAll()
    {
        lock (windows)
        {
            windows.Add(new Window(long.MinValue, long.MaxValue));
        }
    }
}
