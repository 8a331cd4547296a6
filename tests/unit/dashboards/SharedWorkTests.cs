using SciTS.Dashboards;

namespace SciTS.UnitTests.Dashboards;

public sealed class SharedWorkTests
{
    private const int ResultBytes = 100_000;

    private readonly SharedWork<int> work = new(maxBytes: (2 * ResultBytes) + 10_000, _ => ResultBytes);
    private int runs;

    [Fact]
    public async Task A_result_is_shared_unless_it_is_too_old_or_its_room_is_needed()
    {
        Assert.Equal((1, 1, 2), (await CountAsync("a"), await CountAsync("a"), await CountAsync("b")));
        Assert.Equal(3, await work.GetAsync("b", _ => TimeSpan.Zero, _ => Task.FromResult(++runs), default));
        Assert.Equal(
            (1, 4, 3, 5),
            (await CountAsync("a"), await CountAsync("c"), await CountAsync("b"), await CountAsync("a"))
        );
    }

    [Fact]
    public async Task Work_goes_on_while_anybody_waits_and_is_cancelled_after_the_last()
    {
        var begun = new TaskCompletionSource<CancellationToken>();
        Task<int> AskAsync(CancellationToken cancel) =>
            work.GetAsync(
                "a",
                Always,
                abandoned =>
                {
                    begun.SetResult(abandoned);
                    return new TaskCompletionSource<int>().Task.WaitAsync(abandoned);
                },
                cancel
            );

        using CancellationTokenSource first = new(),
            second = new();
        Task[] asked = [AskAsync(first.Token), AskAsync(second.Token)];
        CancellationToken abandoned = await begun.Task;
        await first.CancelAsync();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => asked[0]);
        Assert.False(abandoned.IsCancellationRequested);
        await second.CancelAsync();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => asked[1]);
        Assert.True(abandoned.IsCancellationRequested);
        Assert.Equal(1, await CountAsync("a"));
    }

    [Fact]
    public async Task A_failure_is_not_kept()
    {
        await Assert.ThrowsAsync<IOException>(() => work.GetAsync("a", Always, _ => throw new IOException(), default));
        Assert.Equal(1, await CountAsync("a"));
    }

    private static TimeSpan Always(TimeSpan took) => TimeSpan.MaxValue;

    private Task<int> CountAsync(string key) => work.GetAsync(key, Always, _ => Task.FromResult(++runs), default);
}
