using SciTS.Services.Processes;

namespace SciTS.SystemTests.Soak;

/// <summary>
/// Imports a logger's file again and again as it grows, and a new one now and then. A row's value is its number.
/// </summary>
internal sealed class Imports(Site site)
{
    private const int RowsAdded = 10_000,
        ImportsOfAFile = 3;

    private int rows,
        runs;
    private volatile CliProcess? running;

    public async Task RunAsync(CancellationToken stop)
    {
        while (!stop.IsCancellationRequested)
        {
            string file = $"log{rows / RowsAdded / ImportsOfAFile}.csv";
            IEnumerable<string> lines = Enumerable
                .Range(rows, RowsAdded)
                .Select(row => $"{1_767_225_600 + row},{row},{-row}");
            await File.AppendAllLinesAsync(
                site.Folder[file],
                File.Exists(site.Folder[file]) ? lines : lines.Prepend("time,logger.up,logger.down"),
                CancellationToken.None
            );
            rows += RowsAdded;
            Outcome? last = null;
            await Wait.UntilAsync(
                async () => (last = await ImportAsync(file)).Code == 0,
                () => $"{file} is imported: {last}"
            );
            await Task.Delay(TimeSpan.FromSeconds(5), stop).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        }
    }

    /// <summary>Once the next has checked its file, and so is storing it.</summary>
    public async Task KillAsync()
    {
        CliProcess? victim = null;
        await Wait.UntilAsync(
            () => (victim = running)?.Errors.Contains(".csv: ", StringComparison.Ordinal) == true,
            "an import runs"
        );
        victim!.Send(Signal.Kill);
    }

    public async Task<string> CheckAsync()
    {
        Assert.Equal(
            [$"{rows} {rows} {rows}", $"{rows} {rows} {rows}"],
            await site.Sql.LinesAsync(
                """
                SELECT count(), uniqExact(time), countIf(toUnixTimestamp64Second(time) - 1767225600 = value * if(sensor_id = xxHash64('logger.up'), 1, -1))
                FROM samples WHERE sensor_id IN (xxHash64('logger.up'), xxHash64('logger.down')) GROUP BY sensor_id
                """
            )
        );
        return $"{2 * rows} samples, each once, after {runs} runs of the command";
    }

    private async Task<Outcome> ImportAsync(string file)
    {
        using var cli = new CliProcess(site.Folder, ["import", file, "--url", site.Url]);
        running = cli;
        runs = runs + 1;
        Outcome outcome = await cli.EndAsync();
        running = null;
        Assert.True(outcome.Code != 2, outcome.Errors);
        return outcome;
    }
}
