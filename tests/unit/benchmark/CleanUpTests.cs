using SciTS.Benchmark.Measuring;

namespace SciTS.UnitTests.Benchmark;

public sealed class CleanUpTests : IDisposable
{
    private readonly Bench bench = new();

    public void Dispose() => bench.Dispose();

    [Fact]
    public async Task A_driver_that_throws_when_it_is_cancelled_only_fails_its_call()
    {
        using var stop = new CancellationTokenSource();
        Task<int> call = TargetSession.LoginAsync(
            token =>
            {
                token.Register(() => throw new ObjectDisposedException("socket"));
                return new TaskCompletionSource<int>().Task;
            },
            stop.Token
        );
        await stop.CancelAsync();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => call);
    }

    [Theory]
    [InlineData("scits-run-1")]
    [InlineData("scits-run-202612251200")]
    public async Task The_clean_up_spares_a_users_folder_with_a_similar_name(string name)
    {
        Directory.CreateDirectory(bench.Folder[$"data/{name}"]);
        string file = bench.Folder.Write($"data/{name}/results.json", "mine");
        await bench.RunAsync(Bench.Tiny, "null");
        Assert.Equal([file], Directory.GetFiles(bench.Folder[$"data/{name}"]));
    }
}
