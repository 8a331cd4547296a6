using System.Diagnostics;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.SystemTests;

public sealed class QueryCommandTests(RunningStore store) : IClassFixture<RunningStore>
{
    private const string Window = "--from 1970-01-01 --to 1970-01-02";

    [Fact]
    public async Task Results_go_to_standard_output_and_notes_to_standard_error()
    {
        await store.WriteAsync(new("cli.a", 0, SampleValue.Of(-1.5)), new("cli.b", 0, SampleValue.Of(20L)));

        Outcome table = (await RunAsync($"scits query downsample --sensor cli.b cli.a {Window}")).Expect(0);
        Assert.Equal(
            "time                  sensor  value\n1970-01-01T00:00:00Z  cli.a    -1.5\n1970-01-01T00:00:00Z  "
                + "cli.b      20\n",
            table.Output
        );
        Assert.Contains("scits: Buckets are 5m wide", table.Errors);

        (
            await RunAsync($"scits query q2 --sensor cli.a {Window} --min -1 --every 1h -o low.csv --plot low.png")
        ).Expect(0);
        Assert.Equal("time,min,max\n1970-01-01T00:00:00Z,-1.5,-1.5\n", File.ReadAllText(store.Folder["low.csv"]));
        Assert.Equal("PNG"u8.ToArray(), File.ReadAllBytes(store.Folder["low.png"])[1..4]);

        (await RunAsync($"(echo a; scits query q3 --sensor cli.b {Window} --format csv; echo z) > shared.txt")).Expect(
            0
        );
        Assert.Equal("a\nvalue\n20\nz\n", File.ReadAllText(store.Folder["shared.txt"]));
    }

    [Fact]
    public async Task The_catalog_is_set_and_listed_also_for_a_sensor_named_set()
    {
        (await RunAsync("scits sensors set set --create --unit K --min -3 --tag a=1 --tag b=2")).Expect(0);

        Assert.EndsWith(
            "\nset,K,,\"a=1,b=2\",-3,,,sampled\n",
            (await RunAsync("scits sensors --format csv -- set")).Expect(0).Output
        );
        Assert.Equal("[]\n", (await RunAsync("scits gaps set --format json")).Expect(0).Output);
        Assert.Contains("nearest names are 'set'", (await RunAsync("scits query raw --sensor sett")).Expect(2).Errors);
    }

    [Theory]
    [InlineData("query raw --sensor a --every 1h", 2, "'--every' has no meaning")]
    [InlineData("query raw --sensor a --form now", 2, "'--form' is not understood")]
    [InlineData("query raw --sensor a --plot a.jpg", 2, ".png or .svg")]
    [InlineData("query raw --sensor a --output nowhere/a.csv", 2, "Its folder does not exist")]
    [InlineData("query raw --sensor a", 1, "No store answers")]
    public async Task Bad_usage_is_told_from_a_store_that_is_away(string command, int code, string words)
    {
        using var closed = new ClosedPort();
        Assert.Contains(
            words,
            (await RunAsync($"scits {command} --url 127.0.0.1:{closed.Number}")).Expect(code).Errors
        );
    }

    [Fact]
    public async Task A_terminal_gets_no_control_characters_and_no_parquet()
    {
        await store.WriteAsync(new Sample("tty\u001b[2J", 0, SampleValue.Of("\u009b1m")));

        Outcome csv = (
            await RunAsync($"script -qec \"scits query raw --sensor 'tty*' {Window} --format csv\" /dev/null")
        ).Expect(0);
        Assert.Contains(@"tty\u001b[2J,""\u009b1m"",0", csv.Output);
        Assert.Contains(
            "--output FILE",
            (await RunAsync("script -qec 'scits sensors --format parquet' /dev/null")).Expect(2).Output
        );
    }

    [Fact]
    public async Task A_closed_pipe_ends_quietly_and_a_dead_clickhouse_leaves_the_old_file()
    {
        await using RunningStore own = await RunningStore.StartAsync();
        await own.WriteAsync(new Sample("long", 0, SampleValue.Of(1L)));
        await own.Sql.ExecuteAsync(
            $"INSERT INTO samples (sensor_id, time, value) SELECT {SensorNames.IdOf("long")}, 0, "
                + "1 FROM numbers(4000000)",
            default
        );
        string query = $"scits query raw --url {own.Url} --sensor long {Window} --format csv";
        Assert.Equal(
            new Outcome(0, "time,sensor,value,status\n", ""),
            await RunAsync($"set -o pipefail; {query} | head -1")
        );

        string file = store.Folder.Write("long.csv", "old");
        Task<Outcome> cut = RunAsync($"{query} --output long.csv");
        await Wait.UntilAsync(
            () => new DirectoryInfo(store.Folder.Path).GetFiles("*.part").Any(draft => draft.Length > 0),
            "the answer has begun"
        );
        foreach (int id in own.Server.Pipeline.Engine!.ProcessIds().ToList())
        {
            Process.GetProcessById(id).Kill();
        }

        Assert.Contains("broke off, so long.csv was not written", (await cut).Expect(1).Errors);
        Assert.Equal([file], Directory.GetFiles(store.Folder.Path, "long.*"));
        Assert.Equal("old", File.ReadAllText(file));
    }

    /// <summary>In a shell, for its pipes and redirections.</summary>
    private async Task<Outcome> RunAsync(string line)
    {
        var start = new ProcessStartInfo("bash", ["-c", $"({line}) < /dev/null"])
        {
            WorkingDirectory = store.Folder.Path,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            Environment =
            {
                ["SCITS_URL"] = store.Url,
                ["PATH"] = $"{Repository.Root}:{Environment.GetEnvironmentVariable("PATH")}",
            },
        };
        using Process shell = Process.Start(start)!;
        string[] said = await Task.WhenAll(shell.StandardOutput.ReadToEndAsync(), shell.StandardError.ReadToEndAsync());
        await shell.WaitForExitAsync();
        return new Outcome(shell.ExitCode, said[0], said[1]);
    }
}
