using System.Text;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Files;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// Restores a spool's folder from a backup, and keeps the files there that say how far a restore has come.
/// </summary>
public sealed class SpoolRestore(string folder)
{
    public const string GapSource = "restore";

    // It is there until everything has been restored.
    private const string UnfinishedFile = "restoring";

    // It has the backup's time and its store's name, a line each, until the store has recorded the time since as a gap.
    private const string RestoredFile = "restored";

    // After a spool alone, it has the times between which the database lacks what that spool had sent.
    private const string LossFile = "lacking";

    private readonly Disk disk = new(folder);
    private SpoolMerge? merge;

    public bool IsUnfinished => disk.Has(UnfinishedFile);

    public bool HasSpool => disk.List().Any(name => name != FolderLock.FileName);

    /// <summary>
    /// Whether the folder holds an earlier backup of the same store, which has not been started since.
    /// </summary>
    public bool HoldsEarlierBackup(long taken, string? store, int shards)
    {
        if (!disk.Has(RestoredFile) || disk.Has(LossFile))
        {
            return false;
        }

        (long earlierTaken, string earlierStore) = ReadRestored();
        bool isSameStore = earlierStore == "" || earlierStore == store;
        return earlierTaken < taken && isSameStore && Layouts.Load(disk).Current.Shards == shards;
    }

    public void Begin()
    {
        merge = SpoolMerge.Prepare(disk);
        disk.Replace(UnfinishedFile, []);
    }

    public void WriteFile(string name, IEnumerable<ReadOnlyMemory<byte>> chunks) => disk.Replace(name, chunks);

    /// <summary>Makes a spool that was restored without its tables fit those that are there.</summary>
    /// <param name="lastBlockTimes">When each shard's newest block was made, or 0 if it has none.</param>
    public void FitToTables(IReadOnlyList<long> lastBlockTimes)
    {
        if (merge!.Merge(lastBlockTimes) is var (from, to))
        {
            disk.Replace(LossFile, [JsonSerializer.SerializeToUtf8Bytes<long[]>([from, to])]);
        }
    }

    public void Finish(long taken, string? store)
    {
        disk.Replace(RestoredFile, [Encoding.UTF8.GetBytes($"{Timestamps.Format(taken)}\n{store}")]);
        disk.Delete(UnfinishedFile);
        disk.SyncFolder();
    }

    /// <summary>At the first start after a restore, records the time since the backup as a gap.</summary>
    public async Task RecordGapsAsync(ISampleSink sink, CancellationToken cancel)
    {
        const string SinceBackup = "the store was restored from a backup, which lacks what was written after it";
        const string OlderTables = "a spool was restored onto tables that lack what it had sent before";
        if (!disk.Has(RestoredFile))
        {
            return;
        }

        long taken = ReadRestored().Taken;
        var delivery = new Delivery();
        delivery.Gaps.Add(new Gap(GapSource, "", taken, Math.Max(taken + 1, Timestamps.Now), SinceBackup));
        if (disk.Has(LossFile))
        {
            long[] times = JsonSerializer.Deserialize<long[]>(disk.ReadAll(LossFile))!;
            delivery.Gaps.Add(new Gap(GapSource, "", times[0], times[1], OlderTables));
        }

        await sink.WriteAsync(delivery, cancel);
        disk.Delete(LossFile);
        disk.Delete(RestoredFile);
        disk.SyncFolder();
    }

    private (long Taken, string Store) ReadRestored()
    {
        string[] lines = Encoding.UTF8.GetString(disk.ReadAll(RestoredFile)).Split('\n', 2);

        // With a damaged time, the gap begins in 1970, which hides no loss.
        long taken = Timestamps.TryParse(lines[0], out long time) ? time : 0;
        return (taken, lines.ElementAtOrDefault(1) ?? "");
    }
}
