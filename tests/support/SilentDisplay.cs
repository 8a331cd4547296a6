using System.Collections.Concurrent;
using SciTS.Core;

namespace SciTS.TestSupport;

public sealed class SilentDisplay : IDisplay
{
    public ConcurrentQueue<string> Said { get; } = [];

    public void Say(string line) => Said.Enqueue(line);

    public Task ShowProgressAsync(string label, long total, Func<Action<long>, Task> work) => work(_ => { });
}
