using SciTS.Services.Processes;

namespace SciTS.SystemTests.Soak;

/// <summary>Reads memory, descriptors and parts every few seconds, and tells whether they stay flat.</summary>
internal sealed class Gauges(Site site, Readout readout)
{
    private const double Rise = 1.15;

    private readonly Dictionary<string, (List<double> Readings, double Slack)> series = [];

    /// <summary>By the medians of the first and the last third, which a fault's backlog hardly moves.</summary>
    /// <param name="slack">What it may rise by, beside a share of itself.</param>
    public static (bool IsFlat, string Figures) Judge(List<double> readings, double slack)
    {
        double Median(IEnumerable<double> third) => third.Order().ElementAt(readings.Count / 6);

        double first = Median(readings.Take(readings.Count / 3));
        double last = Median(readings.TakeLast(readings.Count / 3));
        return (last <= (first * Rise) + slack, $"{first:0} to {last:0}");
    }

    public async Task ReadAsync(TimeSpan from, CancellationToken stop)
    {
        await Task.Delay(from, stop).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        for (
            ;
            !stop.IsCancellationRequested;
            await Task.Delay(TimeSpan.FromSeconds(3), stop).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing)
        )
        {
            Array.ForEach([site.Store, site.Bridge, readout.Agent], role => Read(role.Name, role.Id));
            Read("ClickHouse", site.ClickHouse.ProcessIds().Select(ProcessId.Find).FirstOrDefault());
            if (site.ClickHouse.IsRunning)
            {
                Add(
                    "parts",
                    await site.Sql.NumberAsync(
                        "SELECT count() FROM system.parts WHERE database = 'scits' AND active",
                        default
                    ),
                    slack: 20
                );
            }
        }
    }

    public string Check()
    {
        (string Name, (bool IsFlat, string Figures) Verdict)[] all =
        [
            .. series.Select(one => (one.Key, Judge(one.Value.Readings, one.Value.Slack))),
        ];
        string figures = string.Join(
            ", ",
            all.Select(one => $"{one.Name} {one.Verdict.Figures}{(one.Verdict.IsFlat ? "" : " (RISES)")}")
        );
        Assert.True(all.Length == 9 && all.All(one => one.Verdict.IsFlat), figures);
        return figures;
    }

    private void Read(string name, ProcessId? process)
    {
        if (process is { Number: var number })
        {
            string kilobytes = File.ReadLines($"/proc/{number}/status")
                .First(line => line.StartsWith("RssAnon:", StringComparison.Ordinal))[8..^2];
            Add($"{name} MB", double.Parse(kilobytes, provider: null) / 1000, slack: 10);
            Add($"{name} descriptors", Directory.GetFileSystemEntries($"/proc/{number}/fd").Length, slack: 3);
        }
    }

    private void Add(string name, double reading, double slack)
    {
        series.TryAdd(name, ([], slack));
        series[name].Readings.Add(reading);
    }
}
