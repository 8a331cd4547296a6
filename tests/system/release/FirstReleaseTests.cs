using System.Text;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.OpcUa;

namespace SciTS.SystemTests.Release;

/// <summary>What commit 5cfad11 wrote, against the answers that it gave itself.</summary>
[Collection(nameof(RealServers))]
public sealed class FirstReleaseTests(RealServers servers)
{
    [Fact]
    public async Task Its_unsent_spool_is_sent_whole_and_its_bridge_goes_on()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use, prepare: async settings =>
            (await Tool.RunAsync("cp", ["-r", PathOf("data"), settings.DataFolder])).Expect(0)
        );
        await AssertWholeAsync(store);

        await using Plc plc = await Plc.StartAsync(Plc.Plain);

        // The server describes the variable as it did then, when its range was 3.9 to 4.6.
        plc.Link.Rewrite = (BytesOf(3.9 - (4.6 - 3.9), 4.6 + (4.6 - 3.9)), BytesOf(3.9, 4.6));
        string entry = BridgeRun.Entry("plant", plc.Url, "browse: [Cryo], include: [Cryo/T1]");
        var bridge = new Bridge(BridgeRun.Read(entry), store.Settings.DataFolder, "lab", [], store.Log, store.Meters);
        using var stop = new CancellationTokenSource();
        Task recording = Task.Run(() => bridge.RunAsync(store.Server.Pipeline.Spool, stop.Token));
        await Wait.UntilAsync(
            async () =>
                await store.RowsAsync("SELECT name FROM sensors WHERE tags['range_max'] != ''") is ["plant/Cryo/T1"],
            "the range is in the catalog"
        );
        await Wait.UntilAsync(
            async () => await store.RowsAsync("SELECT cause FROM gaps WHERE source = 'opcua:plant'") is [_, ..],
            "the time since the stop is a gap"
        );
        await stop.CancelAsync();
        await recording;
        Assert.Equal(
            ["Set by a person"],
            await store.RowsAsync("SELECT description FROM sensors WHERE name = 'plant/Cryo/T1'")
        );
    }

    [Fact]
    public async Task Its_backup_is_restored_and_knows_what_was_imported()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await Backups.RestoreAsync(PathOf("backup.zip"), own.Use);
        await AssertWholeAsync(store);
        Assert.Equal(["held"], (await store.AskAsync("sensors?sensor=plant/*")).Column("kind"));

        Outcome again = await CliProcess.RunAsync(store.Folder, "import", PathOf("hall.csv"), "--url", store.Url);
        Assert.Contains("0 new, 3 stored already", again.Expect(0).Output);
        Assert.Equal(
            ["Kühler -12.5", "Kühler -12.75", "p 1013.25"],
            await store.RowsAsync(
                "SELECT sensor, value FROM readings WHERE sensor IN ('Kühler', 'p') ORDER BY sensor, time"
            )
        );
    }

    [Fact]
    public void Its_results_are_reported()
    {
        RunResults results = SavedRun.Read(PathOf("results.json")).Results;
        Assert.Equal(
            ["scaling", "q3", "scaling", "q3"],
            results.Measurements.Select(measurement => measurement.Workload)
        );
        Assert.Contains("All 4 measurements are verified", HtmlReport.Render(results));
    }

    private static string BytesOf(params double[] numbers) =>
        Encoding.Latin1.GetString([.. numbers.SelectMany(BitConverter.GetBytes)]);

    private static string PathOf(string name) => Path.Combine(Repository.Root, "tests/fixtures/5cfad11", name);

    private static async Task AssertWholeAsync(RunningStore store)
    {
        const string Year = "from=2026-01-01&to=2027-01-01&format=csv";
        await store.FlushAsync();
        string[] paths =
        [
            $"query/raw?sensor=cryo*&sensor=plant/*&{Year}",
            $"query/downsample?sensor=cryo.t1*&sensor=plant/*&every=1h&fn=count&{Year}",
            "sensors?sensor=plant/*&format=csv",
        ];
        Assert.Equal(await File.ReadAllTextAsync(PathOf("answers.csv")), await ReleasedAnswers.AskAsync(store, paths));
    }
}
