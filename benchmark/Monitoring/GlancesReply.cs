using System.Text.Json;
using System.Text.RegularExpressions;
using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Monitoring;

internal delegate bool ProcessFilter(int id, string name);

/// <summary>
/// Reads the reply of Glances 3 or 4 to <c>/api/N/all</c>. A plugin that is turned off gives null figures.
/// </summary>
internal sealed partial class GlancesReply(JsonDocument reply) : IDisposable
{
    private readonly JsonElement all = reply.RootElement;
    private readonly JsonElement cpu = Part(reply.RootElement, "cpu");

    /// <summary>Stays the same while Glances answers from its cache.</summary>
    public string Fingerprint => $"{cpu}{Part(all, "mem")}";

    public Machine Machine =>
        new(
            Part(Part(all, "quicklook"), "cpu_name") is { ValueKind: JsonValueKind.String } name
                ? name.GetString()
                : null,
            (int?)Number(cpu, "cpucore"),
            (long?)Number(Part(all, "mem"), "total"),
            Part(Part(all, "system"), "hr_name") is { ValueKind: JsonValueKind.String } system
                ? system.GetString()
                : null
        );

    public ResourceSample ToSample(double seconds, ProcessFilter isDatabase)
    {
        // Glances keeps 'total' for two seconds, and over a short time its shares do not add up to 100.
        double? Share(params string[] parts)
        {
            if (Sum(cpu, "user", "nice", "system", "irq", "softirq", "steal", "iowait", "idle") is > 0 and var whole)
            {
                return 100 * Sum(cpu, parts) / whole;
            }

            return null;
        }

        JsonElement memory = Part(all, "mem");
        List<JsonElement> disks = WholeDisks();
        List<JsonElement> interfaces =
        [
            .. Items("network").Where(item => !Relay().IsMatch(Part(item, "interface_name").ToString())),
        ];
        List<JsonElement> processes =
        [
            .. Items("processlist")
                .Where(item => isDatabase((int)(Number(item, "pid") ?? 0), Part(item, "name").ToString())),
        ];
        return new ResourceSample
        {
            Seconds = seconds,
            CpuPercent = Share("user", "nice", "system", "irq", "softirq"),
            CpuUserPercent = Share("user", "nice"),
            CpuSystemPercent = Share("system", "irq", "softirq"),
            IoWaitPercent = Share("iowait"),
            ContextSwitchesPerSecond = Rate([cpu], "ctx_switches"),
            MemoryUsedBytes = Number(memory, "used"),
            MemoryPercent = Number(memory, "total") is > 0 and var total ? 100 * Number(memory, "used") / total : null,
            SwapUsedBytes = Number(Part(all, "memswap"), "used"),
            DiskReadBytesPerSecond = Rate(disks, "read_bytes"),
            DiskWriteBytesPerSecond = Rate(disks, "write_bytes"),
            NetworkReceivedBytesPerSecond = Rate(interfaces, "bytes_recv") ?? Rate(interfaces, "rx"),
            NetworkSentBytesPerSecond = Rate(interfaces, "bytes_sent") ?? Rate(interfaces, "tx"),
            DatabaseProcesses = processes.Count > 0 ? processes.Count : null,
            DatabaseCpuPercent = processes.Count > 0 ? processes.Sum(process => Number(process, "cpu_percent")) : null,

            // Each of PostgreSQL's processes counts the shared buffers as its own.
            DatabaseMemoryBytes =
                processes.Sum(process => Memory(process, "rss", 0) - Memory(process, "shared", 2))
                + processes.Max(process => Memory(process, "shared", 2)),
        };
    }

    // The process list is large, and goes back to a pool.
    public void Dispose() => reply.Dispose();

    private static JsonElement Part(JsonElement parent, string name)
    {
        if (parent.ValueKind == JsonValueKind.Object && parent.TryGetProperty(name, out JsonElement part))
        {
            return part;
        }

        return default;
    }

    private static double? Number(JsonElement value)
    {
        if (value.ValueKind == JsonValueKind.Number && value.GetDouble() is >= 0 and < 1e30 and var number)
        {
            return number;
        }

        return null;
    }

    private static double? Number(JsonElement parent, string name) => Number(Part(parent, name));

    private static double? Sum(JsonElement parent, params string[] names) => names.Sum(name => Number(parent, name));

    // Version 3 gives an array where version 4 gives an object.
    private static double? Memory(JsonElement process, string name, int index) =>
        Part(process, "memory_info") switch
        {
            { ValueKind: JsonValueKind.Array } array => Number(array.EnumerateArray().ElementAtOrDefault(index)),
            var named => Number(named, name),
        };

    // A counter holds what was added since the last update.
    private static double? Rate(List<JsonElement> items, string counter)
    {
        double[] rates =
        [
            .. items
                .Select(item =>
                    Number(item, "time_since_update") is > 0 and var seconds ? Number(item, counter) / seconds : null
                )
                .OfType<double>(),
        ];
        return rates.Length > 0 ? rates.Sum() : null;
    }

    private List<JsonElement> Items(string plugin)
    {
        if (Part(all, plugin) is { ValueKind: JsonValueKind.Array } items)
        {
            return [.. items.EnumerateArray()];
        }

        return [];
    }

    // Partitions and stacked devices would count the same bytes again.
    private List<JsonElement> WholeDisks()
    {
        HashSet<string> names = [.. Items("diskio").Select(disk => Part(disk, "disk_name").ToString())];
        return
        [
            .. Items("diskio")
                .Where(disk =>
                    Part(disk, "disk_name").ToString() is var name
                    && !Stacked().IsMatch(name)
                    && !(
                        Partition().Match(name) is { Success: true } partition
                        && names.Contains(partition.Groups["disk"].Value)
                    )
                ),
        ];
    }

    [GeneratedRegex("^(loop|dm-|md|zram|ram)[0-9]")]
    private static partial Regex Stacked();

    [GeneratedRegex("^((?<disk>.*[0-9])p|(?<disk>[a-z]+))[0-9]+$")]
    private static partial Regex Partition();

    [GeneratedRegex("^(veth|docker|br-|virbr|bond)")]
    private static partial Regex Relay();
}
