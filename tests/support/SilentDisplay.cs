using SciTS.Core;

namespace SciTS.Tests.Support;

public sealed class SilentDisplay : IDisplay
{
    public void Say(string line) { }

    public Task ShowAsync(string label, long total, Func<Action<long>, Task> work) => work(_ => { });
}
