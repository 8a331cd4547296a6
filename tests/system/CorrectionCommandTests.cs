using SciTS.Core;

namespace SciTS.SystemTests;

/// <summary>The guide's commands are run by the manual's tests. This checks what they say and do.</summary>
public sealed class CorrectionCommandTests(RunningStore store) : IClassFixture<RunningStore>
{
    private static readonly string[] Delete = ["delete", "--sensor", "p*", "--from", "1970-01-01", "--to", "now"];

    [Fact]
    public async Task Each_says_what_it_would_do_until_it_is_confirmed_and_is_listed_afterwards()
    {
        await store.WriteAsync(new Sample("probe", Samples.At("2026-03-01"), SampleValue.Of(1.0)));
        store.Folder.Write("log.csv", "time,probe,stray\n2026-03-01T00:00:00Z,1.0,8\n2026-03-01T00:01:00Z,2.0,9\n");
        await RunAsync(0, "import", "log.csv");

        store.Folder.Write("log.csv", File.ReadAllText(store.Folder["log.csv"]) + "2026-03-01T00:02:00Z,3.0,7\n");
        await RunAsync(0, "import", "log.csv");
        Assert.Contains("delete 2 samples of 2 sensors", await RunAsync(0, "import", "--undo", "log.csv", "--yes"));

        Assert.Contains("delete 3 samples of 2 sensors", await RunAsync(0, "import", "--undo", "log.csv"));
        Assert.Contains("Delete 2 samples of 1 sensor ('probe')", await RunAsync(0, Delete));
        Assert.Contains("Nothing was changed", await RunAsync(0, "sensors", "rename", "probe", "p2", "--dry-run"));
        await store.AssertStoredOnceAsync("probe", 2, 3);

        await RunAsync(0, "sensors", "rename", "probe", "p2");
        await RunAsync(0, "import", "--undo", "log.csv", "--yes");
        await store.AssertStoredOnceAsync("p2", 1, 1);
        Assert.Contains("'scits undelete 4' brings", await RunAsync(0, [.. Delete, "--yes"]));
        await store.AssertStoredOnceAsync("p2", 0, 0);
        await RunAsync(0, "undelete", "4", "--yes");
        Assert.Equal(
            "time,sensor,value,status\n2026-03-01T00:00:00Z,p2,1,0\n",
            await RunAsync(0, "query", "at", "--sensor", "p*", "--at", "2026-03-02", "--format", "csv")
        );

        Assert.Matches(@"\n4,20\S+Z,undeleted,1,,Delete 1 sample", await RunAsync(0, "corrections", "--format", "csv"));
    }

    private async Task<string> RunAsync(int exitCode, params string[] arguments)
    {
        Outcome outcome = await CliProcess.RunAsync(store.Folder, [.. arguments, "--url", store.Url]);
        return outcome.Expect(exitCode).Output + outcome.Errors;
    }
}
