using System.Collections.Concurrent;
using SciTS.Core;

namespace SciTS.Tests.Support;

public sealed class SilentDisplay : IDisplay
{
    public ConcurrentQueue<string> Said { get; } = [];

    public void Say(string line) => Said.Enqueue(line);

    public Task ShowAsync(string label, long total, Func<Action<long>, Task> work) => work(_ => { });
}
