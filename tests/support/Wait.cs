using System.Diagnostics;

namespace SciTS.TestSupport;

public static class Wait
{
    public static Task UntilAsync(Func<bool> condition, string what) =>
        UntilAsync(() => Task.FromResult(condition()), what);

    public static Task UntilAsync(Func<Task<bool>> condition, string what) => UntilAsync(condition, () => what);

    public static Task UntilAsync(Func<bool> condition, Func<string> what) =>
        UntilAsync(() => Task.FromResult(condition()), what);

    /// <param name="what">Is asked only on giving up, so it can tell how things stand by then.</param>
    public static async Task UntilAsync(Func<Task<bool>> condition, Func<string> what)
    {
        for (var waited = Stopwatch.StartNew(); !await condition(); await Task.Delay(20))
        {
            if (waited.Elapsed > TimeSpan.FromMinutes(4))
            {
                Assert.Fail($"Gave up waiting until {what()}.");
            }
        }
    }
}
