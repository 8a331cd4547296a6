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
            Text(Part(all, "quicklook"), "cpu_name"),
            (int?)Number(cpu, "cpucore"),
            (long?)Number(Part(all, "mem"), "total"),
            Text(Part(all, "system"), "hr_name")
        );

    public ResourceSample ToSample(double seconds, ProcessFilter isDatabase)
    {
        JsonElement memory = Part(all, "mem");
        List<JsonElement> disks = WholeDisks();
        List<JsonElement> interfaces = Items("network")
            .FindAll(item => !VirtualInterface().IsMatch(Part(item, "interface_name").ToString()));
        var sample = new ResourceSample
        {
            Seconds = seconds,
            CpuPercent = CpuShare("user", "nice", "system", "irq", "softirq"),
            CpuUserPercent = CpuShare("user", "nice"),
            CpuSystemPercent = CpuShare("system", "irq", "softirq"),
            IoWaitPercent = CpuShare("iowait"),
            ContextSwitchesPerSecond = Rate([cpu], "ctx_switches"),
            MemoryUsedBytes = Number(memory, "used"),
            MemoryPercent = Percent(Number(memory, "used"), Number(memory, "total")),
            SwapUsedBytes = Number(Part(all, "memswap"), "used"),
            DiskReadBytesPerSecond = Rate(disks, "read_bytes"),
            DiskWriteBytesPerSecond = Rate(disks, "write_bytes"),
            NetworkReceivedBytesPerSecond = Rate(interfaces, "bytes_recv") ?? Rate(interfaces, "rx"),
            NetworkSentBytesPerSecond = Rate(interfaces, "bytes_sent") ?? Rate(interfaces, "tx"),
        };

        List<JsonElement> processes = Items("processlist")
            .FindAll(item => isDatabase((int)(Number(item, "pid") ?? 0), Part(item, "name").ToString()));
        if (processes.Count == 0)
        {
            return sample;
        }

        // Each of PostgreSQL's processes reports the shared buffers as its own, so they are counted once.
        double? unshared = processes.Sum(process => Memory(process, "rss", 0) - Memory(process, "shared", 2));
        double? shared = processes.Max(process => Memory(process, "shared", 2));
        return sample with
        {
            DatabaseProcesses = processes.Count,
            DatabaseCpuPercent = processes.Sum(process => Number(process, "cpu_percent")),
            DatabaseMemoryBytes = unshared + shared,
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

    private static double? Percent(double? part, double? whole) => whole > 0 ? 100 * part / whole : null;

    private static string? Text(JsonElement parent, string name)
    {
        JsonElement value = Part(parent, name);
        return value.ValueKind == JsonValueKind.String ? value.GetString() : null;
    }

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
        double? total = null;
        foreach (JsonElement item in items)
        {
            double? seconds = Number(item, "time_since_update");
            if (seconds > 0 && Number(item, counter) is { } added)
            {
                total = (total ?? 0) + (added / seconds);
            }
        }

        return total;
    }

    // Glances caches 'total' for two seconds, and over a short time its shares do not add up to 100.
    private double? CpuShare(params string[] parts)
    {
        double? whole = Sum(cpu, "user", "nice", "system", "irq", "softirq", "steal", "iowait", "idle");
        return Percent(Sum(cpu, parts), whole);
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
        List<JsonElement> disks = Items("diskio");
        HashSet<string> names = [.. disks.Select(disk => Part(disk, "disk_name").ToString())];
        return disks.FindAll(disk =>
        {
            string name = Part(disk, "disk_name").ToString();
            Match partition = Partition().Match(name);
            bool isPartition = partition.Success && names.Contains(partition.Groups["disk"].Value);
            return !isPartition && !Stacked().IsMatch(name);
        });
    }

    [GeneratedRegex("^(loop|dm-|md|zram|ram)[0-9]")]
    private static partial Regex Stacked();

    [GeneratedRegex("^((?<disk>.*[0-9])p|(?<disk>[a-z]+))[0-9]+$")]
    private static partial Regex Partition();

    [GeneratedRegex("^(veth|docker|br-|virbr|bond)")]
    private static partial Regex VirtualInterface();
}
