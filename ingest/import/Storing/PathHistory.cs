using System.IO.Hashing;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Json;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>What earlier imports from a file's path have stored for the same sensors and times.</summary>
/// <param name="HasGaps">
/// Whether an import broke off with samples before <paramref name="Latest"/> still to store.
/// </param>
internal sealed record EarlierContents(long Latest, bool HasGaps);

/// <summary>
/// Remembers the time range and some sensors of the last files imported from an absolute path. This detects a changed
/// file whose first sample has changed too, such as a log with its newest row first. A file with other times or other
/// sensors counts as a new one. An entry is written before its samples, so it counts only as far as their checkpoint
/// has come.
/// </summary>
internal sealed class PathHistory(SampleFile file, FileSummary summary, ISampleSink sink)
{
    private const int MaxEntries = 8;
    private const int MaxSensors = 64;

    private readonly string? source = file.FullPath is { } path
        ? $"import/path/{XxHash128.HashToUInt128(Encoding.UTF8.GetBytes(path)):x32}"
        : null;

    /// <param name="Source">The checkpoint of its samples.</param>
    /// <param name="Sensors">The low halves of some of its sensors' ids.</param>
    private sealed record Entry(string Source, long Count, long Earliest, long Latest, bool InOrder, byte[] Sensors);

    public async Task<EarlierContents?> FindAsync(CancellationToken cancel)
    {
        if (source is null)
        {
            return null;
        }

        EarlierContents? found = null;
        foreach (Entry entry in Parse(await sink.CheckpointAsync(source, cancel)))
        {
            if (!SharesTimesAndSensors(entry))
            {
                continue;
            }

            string? checkpoint = await sink.CheckpointAsync(entry.Source, cancel);
            if (checkpoint is null)
            {
                continue;
            }

            ImportCheckpoint stored = ImportCheckpoint.Parse(checkpoint);
            if (stored.Latest < summary.Earliest)
            {
                continue;
            }

            long latest = Math.Max(stored.Latest, found?.Latest ?? long.MinValue);
            bool leftGaps = stored.Count < entry.Count && !entry.InOrder;
            found = new EarlierContents(latest, HasGaps: leftGaps || found?.HasGaps == true);
        }

        return found;
    }

    public async Task RecordAsync(ImportPlan plan, CancellationToken cancel)
    {
        if (source is null)
        {
            return;
        }

        uint[] sensors = [.. summary.SensorIds.Order().Take(MaxSensors)];
        var entry = new Entry(
            plan.Source,
            summary.Samples,
            summary.Earliest,
            summary.Latest,
            summary.IsInOrder,
            [.. MemoryMarshal.AsBytes(sensors.AsSpan())]
        );
        while (true)
        {
            string? previous = await sink.CheckpointAsync(source, cancel);
            Entry[] entries = Parse(previous);
            if (entries.Any(one => one.Source == entry.Source && one.Count >= entry.Count))
            {
                return;
            }

            IEnumerable<Entry> others = entries.Where(other => other.Source != entry.Source);
            string value = JsonSerializer.Serialize(others.Append(entry).TakeLast(MaxEntries), ImportCheckpoint.Json);
            try
            {
                await sink.WriteAsync(new Delivery { Checkpoint = new Checkpoint(source, previous, value) }, cancel);
                return;
            }
            catch (RefusedException refusal) when (refusal.Cause == Refusal.CheckpointMoved)
            {
                // Another import of this path wrote first. Read its entry and try again.
            }
        }
    }

    private bool SharesTimesAndSensors(Entry entry)
    {
        uint[] sensors = MemoryMarshal.Cast<byte, uint>(entry.Sensors).ToArray();
        return summary.Overlaps(entry.Earliest, entry.Latest) && summary.SensorIds.Overlaps(sensors);
    }

    private static Entry[] Parse(string? value)
    {
        try
        {
            if (value is null)
            {
                return [];
            }

            return JsonSerializer.Deserialize<Entry[]>(value, ImportCheckpoint.Json)
                ?? throw ImportCheckpoint.UnknownFormat();
        }
        catch (JsonException)
        {
            throw ImportCheckpoint.UnknownFormat();
        }
    }
}
