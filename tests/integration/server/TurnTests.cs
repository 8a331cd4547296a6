using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Queries;
using static SciTS.TestSupport.Asking;

namespace SciTS.IntegrationTests.Server;

/// <summary>Nobody waits behind somebody else's work.</summary>
public sealed class TurnTests(RunningStore store) : IClassFixture<RunningStore>
{
    private const int Rows = 120;

    // More than the buffers of a connection hold.
    private static readonly string LongText = new('x', 100_000);

    [Fact]
    public async Task Paused_downloads_keep_only_further_downloads_waiting_and_end_whole()
    {
        await store.WriteAsync(
            Enumerable.Range(0, Rows).Select(at => new Sample("long", at, SampleValue.Of(LongText)))
        );
        await store.WriteAsync(new Sample("small", 0, SampleValue.Of(7L)));
        Task<Stream> BeginAsync() =>
            store.Http.GetStreamAsync(new Uri($"api/v1/query/raw?sensor=long&{AllTime}&format=csv", UriKind.Relative));
        Stream[] paused = await Task.WhenAll(
            Enumerable.Range(0, QueryLimits.ConcurrentDownloads).Select(_ => BeginAsync())
        );

        // These would take every turn for queries, if they kept theirs while they wait.
        Task<Stream>[] waiting = [.. Enumerable.Range(0, QueryLimits.ConcurrentQueries).Select(_ => BeginAsync())];
        for (int round = 0; round < 5; round++)
        {
            Assert.Equal(["7"], (await store.AskAsync($"query/raw?sensor=small&{AllTime}")).Column("value"));
        }

        Assert.DoesNotContain(waiting, download => download.IsCompleted);
        Array.ForEach(paused[1..], download => download.Dispose());
        Stream[] later = await Task.WhenAll(waiting);
        Array.ForEach(later[1..], download => download.Dispose());
        foreach (Stream download in new[] { paused[0], later[0] })
        {
            using var text = new StreamReader(download);
            Assert.Equal(1 + Rows, (await text.ReadToEndAsync()).Count('\n'));
        }
    }

    [Fact]
    public async Task A_request_takes_one_turn_and_none_for_what_the_memory_has()
    {
        using var turns = new Turns(1, "tests");
        using var first = new QueuedStore(store.Server.Pipeline, turns);
        using var second = new QueuedStore(store.Server.Pipeline, turns);
        await first.OpenAsync(fresh: false, notes: [], default);
        await first.OpenAsync(fresh: false, notes: [], default);

        await store.AnchoredAsync();
        Answer sensors = await new QueryEngine(second, fresh: true, notes: []).ListSensorsAsync(
            new QueryParameters(),
            default
        );
        Assert.NotEmpty(sensors.Columns);
        Task opening = second.OpenAsync(fresh: false, notes: [], default);
        await first.OpenAsync(fresh: false, notes: [], default);
        Assert.False(opening.IsCompleted);
        first.Dispose();
        await opening;
        Assert.Null(turns.TryTake());
    }
}
