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
        var waited = Stopwatch.StartNew();
        while (!await condition())
        {
            if (waited.Elapsed > TimeSpan.FromMinutes(4))
            {
                Assert.Fail($"Gave up waiting until {what()}.");
            }

            // Many conditions ask ClickHouse. The pause grows with the wait, so that asking does not slow the awaited
            // work.
            await Task.Delay((int)Math.Clamp(waited.ElapsedMilliseconds / 3, 30, 500));
        }
    }
}
