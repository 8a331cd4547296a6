using SciTS.Benchmark.Exports;
using SciTS.Benchmark.Results;
using SciTS.Core;

namespace SciTS.SystemTests;

[Collection(nameof(RealServers))]
public sealed class BenchResultTests(RealServers servers)
{
    [Fact]
    public async Task A_users_file_is_replayed_in_rounds_which_are_compared_and_exported()
    {
        using var folder = new TempFolder();
        folder.Write(
            "mine.csv",
            "Zeit;Temperatur;Druck;Zustand\n"
                + string.Concat(Enumerable.Range(10, 40).Select(s => $"13.03.2026 08:00:{s};-12,{s};1,{s}e-9;kalt\n"))
        );
        string[] run =
        [
            "bench",
            "run",
            folder.Write("w.yaml", Bench.Tiny),
            "--data",
            "mine.csv",
            "--no-glances",
            "--out",
            "out",
        ];
        Assert.Contains(
            "not a time zone",
            (await CliProcess.RunAsync(folder, [.. run, "--timezone", "Mars"])).Expect(2).Errors
        );

        string[] targets =
        [
            "--target",
            await servers.ArgumentAsync("clickhouse"),
            "--target",
            await servers.ArgumentAsync("influxdb"),
        ];
        Outcome outcome = (
            await CliProcess.RunAsync(folder, [.. run, "--timezone", "Europe/Berlin", "--repeat", "2", .. targets])
        ).Expect(0);
        Assert.Contains("are text, not Good, not finite or above 1e150: 40.", outcome.Errors);
        RunResults results = SavedRun.Read(folder["out"]).Results.AllVerified();
        Assert.Equal(
            [("clickhouse", 1), ("influxdb", 1), ("influxdb", 2), ("clickhouse", 2)],
            results.Measurements.Where(one => one.IsLoad).Select(one => (one.Target, one.Round))
        );
        Assert.StartsWith("a file's 80 samples of 2 sensors", results.Measurements[0].Data);
        Assert.Contains("--data mine.csv --timezone Europe/Berlin", results.Command);

        Assert.Matches(
            @"q4 +\| median, ms +\| within noise .* 1\.00 ",
            (await CliProcess.RunAsync(folder, "bench", "compare", "out", "out", "--fail-on-regression", "0%"))
                .Expect(0)
                .Output
        );

        Assert.Contains(
            "cannot tell the rounds of q1 on influxdb apart",
            (await CliProcess.RunAsync(folder, "bench", "export", "out")).Expect(0).Errors
        );
        string[] writes = File.ReadAllLines(folder["out/MetricsWrite.csv"]);
        string[] reads = File.ReadAllLines(folder["out/MetricsRead.csv"]);
        Assert.Equal(
            "Date,SucceededDataPoints,FailedDataPoints,Operation,TargetDatabase,Latency,"
                + "ClientsNumber,BatchSize,Loop,SensorsNumber,Client,Iteration",
            writes[0]
        );
        Assert.Equal(
            "Date,SucceededDataPoints,FailedDataPoints,Operation,TargetDatabase,Latency,"
                + "Duration,Loop,StartDate,Aggregation",
            reads[0]
        );
        Assert.Equal((1 + (4 * 8), 1 + (4 * 6)), (writes.Length, reads.Length));
        Assert.Matches(@"^\d{19},500,0,BatchIngestion,ClickhouseDB,\d+,2,500,4,20,[01],0$", writes[1]);
        Assert.Matches(
            @"^\d{19},\d+,0,RangeQueryRawData,ClickhouseDB,\d+,[\d.]+,3,01/01/2022 00:0\d:\d\d,0$",
            reads[1]
        );
        Assert.Contains(
            "never overwritten",
            (await CliProcess.RunAsync(folder, "bench", "export", "out")).Expect(2).Errors
        );

        File.WriteAllLines(folder["out/operations.csv"], File.ReadAllLines(folder["out/operations.csv"])[..^1]);
        Assert.Contains(
            "has 2 of its 3 lines",
            Assert.Throws<InputException>(() => new Version1Export(folder["out"]).Write(folder["cut"])).Problem
        );
    }
}
