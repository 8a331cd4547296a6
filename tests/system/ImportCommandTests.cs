using System.Diagnostics;
using System.Net;
using SciTS.Client;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Ingest.Import.Storing;
using SciTS.Store;

namespace SciTS.SystemTests;

public sealed class ImportCommandTests(RunningStore store) : IClassFixture<RunningStore>, IDisposable
{
    private const long Start = 1_774_339_200_123_456_789;

    private readonly TempFolder folder = new();

    public void Dispose() => folder.Dispose();

    [Fact]
    public async Task Samples_and_units_can_be_queried_as_soon_as_it_returns_and_a_piped_copy_adds_nothing()
    {
        folder.Write(
            "hall.csv",
            "Halle 2;;\nDatum;Uhrzeit;Kühler [°C]\n04.03.2026;08:00:00;-12,5\n04.03.2026;08:00:00;1.013,25\n"
        );
        Outcome refused = (await ImportAsync("hall.csv")).Expect(2);
        Assert.Contains("hall.csv, line 3", refused.Errors);
        Assert.Contains("--date-order dmy", refused.Errors);

        Outcome first = (await ImportAsync("hall.csv", "--date-order", "dmy", "--timezone", "Europe/Berlin")).Expect(0);
        Assert.Equal(
            "hall.csv: 2 samples of 1 sensor, 2026-03-04T07:00:00Z to 2026-03-04T07:00:00Z; 2 new\n",
            first.Output
        );
        Assert.Equal("2 1000.75", await TotalsAsync("Kühler"));
        Assert.Equal(["°C"], await store.RowsAsync("SELECT unit FROM sensors WHERE name = 'Kühler'"));

        string pipe = $"gzip -c hall.csv | \"$0\" import - --url {store.Url} --date-order dmy --timezone Europe/Berlin";
        using Process shell = Process.Start(
            new ProcessStartInfo("sh", ["-c", pipe, Repository.PathOf("scits")])
            {
                WorkingDirectory = folder.Path,
                RedirectStandardOutput = true,
            }
        )!;
        Assert.EndsWith("0 new, 2 stored already\n", await shell.StandardOutput.ReadToEndAsync());
        Assert.Equal("2 1000.75", await TotalsAsync("Kühler"));
    }

    [Fact]
    public async Task A_dry_run_needs_no_store_and_a_real_one_fails_at_once_without()
    {
        using var closed = new ClosedPort();
        string[] command =
        [
            "import",
            folder.Write("t.csv", "time,value\n2026-03-24 08:00,1.5\n"),
            "--sensor",
            "t1",
            "--url",
            $"127.0.0.1:{closed.Number}",
        ];
        Outcome dry = (await CliProcess.RunAsync(folder, [.. command, "--dry-run"])).Expect(0);
        Assert.Contains("2026-03-24T08:00:00Z  t1  1.5", dry.Output);
        Assert.Contains("taken as UTC", dry.Errors);
        Assert.Contains("No store answers", (await CliProcess.RunAsync(folder, command)).Expect(1).Errors);
    }

    [Theory]
    [InlineData("csv")]
    [InlineData("parquet")]
    public async Task What_a_raw_query_gives_imports_again_exactly(string format)
    {
        SampleValue[] numbers =
        [
            .. new[] { 0.1 + 0.2, -0.0, 1.234, 5e-324, double.MaxValue, double.NaN, double.NegativeInfinity }.Select(
                SampleValue.Of
            ),
            SampleValue.Of(long.MinValue + 1),
            SampleValue.Of(ulong.MaxValue),
            SampleValue.Of(true),
        ];
        SampleValue[] texts = [.. new[] { "=1+1", "-5", "a,\"b\"\r\nc", " n/a ", "µ€" }.Select(SampleValue.Of)];
        var delivery = new Delivery();
        foreach (
            (string name, SampleValue[] values) in new[]
            {
                ($"={format}{{a=1,b=2}}", numbers),
                ($"={format} text", texts),
            }
        )
        {
            ulong sensor = delivery.Announce(new SensorChange(name));
            foreach ((int row, SampleValue value) in values.Index())
            {
                delivery.Samples.Add(sensor, Start + row, value, row == 1 ? 0x8031_0000 : Status.Good);
            }
        }

        await store.WriteAsync(delivery);
        string query = $"api/v1/query/raw?sensor=%3D{format}*&from=2026-03-24&to=2026-03-25&format={format}";
        await File.WriteAllBytesAsync(folder["export"], await store.Http.GetByteArrayAsync(query));
        (await ImportAsync("export", "--prefix", "copy/")).Expect(0);

        Task<List<string>> RowsAsync(string prefix) =>
            store.RowsAsync(
                $"SELECT substring(sensor, {prefix.Length + 1}) AS name, toString(time), toString(value), "
                    + "toString(kind), exact, status "
                    + $"FROM readings WHERE startsWith(sensor, '{prefix}={format}') ORDER BY name, time"
            );
        List<string> original = await RowsAsync("");
        Assert.Equal(numbers.Length + texts.Length, original.Count);
        Assert.Equal(original, await RowsAsync("copy/"));
    }

    [Fact]
    public async Task After_a_kill_two_imports_at_once_store_the_rest_once()
    {
        const int Rows = 1_500_000;
        await File.WriteAllLinesAsync(
            folder["big.csv"],
            Enumerable.Range(0, Rows).Select(row => $"{1_774_339_200_000 + row},{row}").Prepend("time,big")
        );
        using (var killed = new CliProcess(folder, ["import", "big.csv", "--url", store.Url]))
        {
            long before = store.Server.Pipeline.Spool.End;
            await Wait.UntilAsync(() => store.Server.Pipeline.Spool.End > before + 1_000_000, "a delivery is stored");
        }

        Assert.InRange(
            int.Parse((await store.RowsAsync("SELECT count() FROM readings WHERE sensor = 'big'"))[0], provider: null),
            1,
            Rows - 1
        );
        Assert.All(await Task.WhenAll(ImportAsync("big.csv"), ImportAsync("big.csv")), outcome => outcome.Expect(0));
        Assert.Equal($"{Rows} {(long)Rows * (Rows - 1) / 2}", await TotalsAsync("big"));
    }

    [Fact]
    public async Task A_store_that_goes_away_is_waited_for_but_not_for_ever()
    {
        int port = store.Server.Url.Port;
        using StoreClient client = new(new ServerAddress { Endpoint = store.Server.Url }, token: null);
        var said = new TaskCompletionSource<string>(TaskCreationOptions.RunContinuationsAsynchronously);
        var (patient, hasty) = (
            new RetryingStore(client, line => said.TrySetResult(line), TimeSpan.FromMinutes(2)),
            new RetryingStore(client, _ => { }, TimeSpan.FromMilliseconds(200))
        );
        await Task.WhenAll(patient.ConnectAsync(default), hasty.ConnectAsync(default));
        var delivery = new Delivery();
        delivery.Samples.Add(delivery.Announce(new SensorChange("restart")), Start, SampleValue.Of(7.0));

        await store.StopAsync();
        Exception? gaveUp = await Record.ExceptionAsync(() => hasty.WriteAsync(delivery, default));
        Task writing = patient.WriteAsync(delivery, default);
        Assert.Contains("Trying again", await said.Task);
        await store.RestartAsync(settings => settings with { Listen = new(IPAddress.Loopback, port) });
        await writing;
        await patient.WaitUntilQueryableAsync(default);

        Assert.Contains("run the same command again", Assert.IsType<RunException>(gaveUp).Remedy);
        Assert.Equal("1 7", await TotalsAsync("restart"));
    }

    [Fact]
    public async Task A_file_that_reaches_back_past_the_retention_is_named()
    {
        Dictionary<Tier, TimeSpan> retention = new() { [Tier.Raw] = TimeSpan.FromDays(2) };
        await using RunningStore forgetful = await RunningStore.StartAsync(settings =>
            settings with
            {
                Retention = retention,
            }
        );
        string Ago(int days) => Timestamps.Format(Timestamps.Now - TimeSpan.FromDays(days).Nanoseconds());
        folder.Write("old.csv", $"time,value\n{Ago(3)},1\n{Ago(0)},2\n");
        folder.Write("new.csv", $"time,value\n{Ago(1)},1\n");

        string said = (await CliProcess.RunAsync(folder, "import", "old.csv", "new.csv", "--url", forgetful.Url))
            .Expect(0)
            .Errors;

        Assert.Contains("old.csv: keep this file. The store removes raw samples older than 2d", said);
        Assert.DoesNotContain("new.csv: keep", said);
    }

    private Task<Outcome> ImportAsync(params string[] arguments) =>
        CliProcess.RunAsync(folder, ["import", .. arguments, "--url", store.Url]);

    /// <summary>Count and sum, without the flush that the import must have waited for.</summary>
    private async Task<string> TotalsAsync(string sensor) =>
        (
            await store.Sql.RowsAsync(
                $"SELECT concat(count(), ' ', sum(value)) FROM readings WHERE sensor = '{sensor}'",
                row => row.GetString(0),
                default
            )
        )[0];
}
