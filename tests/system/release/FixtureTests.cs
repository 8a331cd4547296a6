using SciTS.Core.ClickHouse;
using SciTS.OpcUa.Settings;
using SciTS.OpcUa.State;

namespace SciTS.SystemTests.Release;

/// <summary>
/// One store in three released forms. Its files never change: a new version of a format gets a fixture beside them.
/// </summary>
[Collection(nameof(RealServers))]
public sealed class FixtureTests(RealServers servers)
{
    // The store has its samples, so sending it again changes no answer.
    private const string Request =
        "cryo,cell=3 t1=27.2,n=9007199254740993i,on=true,note=\"cold head\" 1774339200000000001";
    private const string Day = "from=2026-03-24&to=2026-03-25&format=csv";

    [Fact]
    public async Task A_spool_of_format_1_is_sent_whole_and_the_bridges_journal_is_known()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await RunningStore.StartAsync(own.Use, prepare: async settings =>
            (await Tool.RunAsync("cp", ["-r", PathOf("store-1"), settings.DataFolder])).Expect(0)
        );

        await AssertWholeAsync(store);
        using var journal = new Journal(BridgeFolders.Journal(store.Settings.DataFolder, "plant"));
        RecordingState state = journal.Load(await store.Server.Sink.CheckpointAsync("opcua:plant", default));
        Assert.False(journal.WasLost);
        Assert.Equal(
            ["plant/Cryo/T1"],
            state.Variables.SelectMany(variable => variable.Sensors).Select(sensor => sensor.Name)
        );
        Assert.NotEmpty(state.Subscriptions);
    }

    [Fact]
    public async Task A_database_of_schema_5_is_taken_up()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await own.RunAsync("CREATE DATABASE DB");
        using var session = new ClickHouseSession(own.Server.Address, own.Database);
        foreach (
            string statement in (await File.ReadAllTextAsync(PathOf("schema-5/schema.sql"))).Split(
                ";\n",
                StringSplitOptions.RemoveEmptyEntries
            )
        )
        {
            await session.ExecuteAsync(statement, default);
        }

        foreach (string rows in Directory.GetFiles(PathOf("schema-5"), "*.native"))
        {
            await session.InsertAsync(
                $"INSERT INTO {Path.GetFileNameWithoutExtension(rows)}",
                new ByteArrayContent(await File.ReadAllBytesAsync(rows)),
                "&async_insert=0",
                default
            );
        }

        await using RunningStore store = await RunningStore.StartAsync(own.Use);
        await store.Http.WriteAsync(Request);
        await AssertWholeAsync(store);
    }

    [Fact]
    public async Task A_backup_of_format_1_is_restored()
    {
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore store = await Backups.RestoreAsync(PathOf("backup-1.zip"), own.Use);

        await store.Http.WriteAsync(Request);
        await AssertWholeAsync(store);
    }

    private static string PathOf(string name) => Path.Combine(Repository.Root, "tests/fixtures", name);

    private static async Task AssertWholeAsync(RunningStore store)
    {
        await store.FlushAsync();
        string[] paths =
        [
            $"query/raw?sensor=cryo*&sensor=Level&{Day}",
            $"query/downsample?sensor=cryo.t1*&sensor=Level&every=1m&fn=last&{Day}",
            $"query/aggregate?sensor=cryo.t1*&fn=stddev&{Day}",
            "sensors?sensor=cryo.t1*&format=csv",
            $"gaps?{Day}",
        ];
        Assert.Equal(
            await File.ReadAllTextAsync(PathOf("store-answers.txt")),
            await ReleasedAnswers.AskAsync(store, paths)
        );
    }
}
