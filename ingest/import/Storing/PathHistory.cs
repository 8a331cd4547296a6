using System.IO.Hashing;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Json;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Import.Storing;

/// <summary>What is stored from earlier contents of a file's path, in the same sensors and at the same times.</summary>
/// <param name="HasHoles">
/// Whether an import broke off with samples before <paramref name="Latest"/> still to store.
/// </param>
internal sealed record EarlierContents(long Latest, bool HasHoles);

/// <summary>
/// The last imports from a path. It shows that a file has changed where its first sample has, as in a log with its
/// newest row first. An entry is written before its samples, and counts only as far as their own checkpoint has come,
/// so a kill between the two misleads nobody.
/// </summary>
internal sealed class PathHistory(SampleFile file, Survey survey, ISampleSink sink)
{
    private const int ImportsKept = 8;
    private const int SensorsKept = 64;

    private readonly string? source = file.FullPath is { } path
        ? $"import/path/{XxHash128.HashToUInt128(Encoding.UTF8.GetBytes(path)):x32}"
        : null;

    /// <param name="Source">The checkpoint of its samples.</param>
    /// <param name="Sensors">The low halves of some of its sensors' ids.</param>
    private sealed record Entry(string Source, long Count, long Earliest, long Latest, bool InOrder, byte[] Sensors);

    public async Task<EarlierContents?> FindAsync(CancellationToken cancel)
    {
        EarlierContents? found = null;
        foreach (Entry entry in Parse(source is null ? null : await sink.CheckpointAsync(source, cancel)))
        {
            if (
                entry.Earliest <= survey.Fingerprint.Latest
                && survey.Earliest <= entry.Latest
                && survey.SensorIds.Overlaps(MemoryMarshal.Cast<byte, uint>(entry.Sensors).ToArray())
                && await sink.CheckpointAsync(entry.Source, cancel) is { } value
                && Imported.Parse(value) is var stored
                && survey.Earliest <= stored.Latest
            )
            {
                found = new EarlierContents(
                    Math.Max(stored.Latest, found?.Latest ?? long.MinValue),
                    (stored.Count < entry.Count && !entry.InOrder) || found is { HasHoles: true }
                );
            }
        }

        return found;
    }

    public async Task RecordAsync(ImportPlan plan, CancellationToken cancel)
    {
        uint[] sensors = [.. survey.SensorIds.Order().Take(SensorsKept)];
        var entry = new Entry(
            plan.Source,
            survey.Samples,
            survey.Earliest,
            survey.Fingerprint.Latest,
            survey.IsInOrder,
            [.. MemoryMarshal.AsBytes(sensors.AsSpan())]
        );
        while (source is not null)
        {
            string? previous = await sink.CheckpointAsync(source, cancel);
            Entry[] entries = Parse(previous);
            if (entries.Any(one => one.Source == entry.Source && one.Count >= entry.Count))
            {
                return;
            }

            string value = JsonSerializer.Serialize(
                entries.Where(one => one.Source != entry.Source).Append(entry).TakeLast(ImportsKept),
                Imported.Json
            );
            try
            {
                await sink.WriteAsync(new Delivery { Checkpoint = new Checkpoint(source, previous, value) }, cancel);
                return;
            }
            catch (RefusedException refusal) when (refusal.Cause == Refusal.CheckpointMoved)
            {
                // Another import of this path came between, so its entry is read first.
            }
        }
    }

    private static Entry[] Parse(string? value)
    {
        try
        {
            if (value is null)
            {
                return [];
            }

            return JsonSerializer.Deserialize<Entry[]>(value, Imported.Json) ?? throw Imported.UnknownFormat();
        }
        catch (JsonException)
        {
            throw Imported.UnknownFormat();
        }
    }
}
