using SciTS.Core;
using SciTS.Core.Checking;

namespace SciTS.Ingest.Spool;

/// <summary>
/// What <c>scits doctor</c> finds out about the spool. It changes nothing, and works beside a running store.
/// </summary>
public static class SpoolChecks
{
    private static readonly TimeSpan MaxNormalWait = TimeSpan.FromMinutes(1);

    public static IEnumerable<Diagnosis> Run(string folder, long maxBytes, int shards, bool isRunning)
    {
        var disk = new Disk(folder);
        List<string> setAside = SetAside.FilesOn(disk);
        if (setAside.Count > 0)
        {
            yield return Diagnosis.Problem(
                $"Acknowledged samples were set aside, in {Printable.List(setAside)}.",
                "'scits gaps' gives each cause, and the manual's page on durability the way back. "
                    + $"Then move the files out of {disk.Folder}."
            );
        }

        if (!disk.Has(SpoolFormat.FileName))
        {
            yield return Diagnosis.Ok("It has not been used yet.");
            yield break;
        }

        // These throw what a start would.
        SpoolFormat.Check(disk);
        SpoolPosition end = Ledger
            .LoadAll(disk)
            .Select(ledger => ledger.Acknowledged)
            .MaxBy(position => position.Offset);
        Layouts.Load(disk).WithShards(shards, end, disk);

        if (disk.Has(Registry.FileName) && disk.ReadMirrored(Registry.FileName) is null)
        {
            yield return Diagnosis.Warning(
                "Its registry is damaged, so a start forgets which files were imported.",
                "Check the disk, and import no file a second time."
            );
        }

        if (end.Time - Timestamps.Now > MaxNormalWait.Nanoseconds())
        {
            yield return Diagnosis.Warning(
                $"Its newest record is from {Timestamps.Format(end.Time)}, which is in the future.",
                "Check this machine's clock: it is wrong, or was."
            );
        }

        // A running store frees records while they are read, so only what is still unsent afterwards counts.
        List<SpoolRange> damaged = [.. UnreadableRanges(disk, Ledger.FirstUnsentOfAny(Ledger.LoadAll(disk), end), end)];
        List<Ledger> ledgers = Ledger.LoadAll(disk);
        SpoolPosition firstUnsent = Ledger.FirstUnsentOfAny(ledgers, end);
        damaged.RemoveAll(range => range.To.Offset <= firstUnsent.Offset);
        if (damaged.Count > 0)
        {
            yield return Diagnosis.Problem(
                $"Unsent records with {damaged.Sum(range => range.Samples())} samples are damaged.",
                "Check the disk. The store will set them aside and record a gap; "
                    + "send them again if their source has them."
            );
        }

        long unsentSamples = ledgers.Max(ledger => ledger.Unsent(end).Sum(range => range.Samples()));
        double fill = (double)(end.Offset - firstUnsent.Offset) / maxBytes;
        long? oldest = new RecordReader(disk, new Segments(disk)).FirstAcceptedAt(firstUnsent.Offset, end.Offset);
        yield return Backlog(unsentSamples, fill, oldest, isRunning);
    }

    /// <summary>Gives the id of the database that the spool has written a shard's samples to.</summary>
    public static Guid? WrittenDatabaseOf(string folder, int shard)
    {
        if (!File.Exists(Path.Combine(folder, Ledger.FileOf(shard))))
        {
            return null;
        }

        return Ledger.Load(new Disk(folder), shard).Database;
    }

    /// <param name="fill">The fraction of the spool's limit that the backlog takes.</param>
    /// <param name="oldest">When its oldest record was accepted.</param>
    internal static Diagnosis Backlog(long samples, double fill, long? oldest, bool isRunning)
    {
        string since = oldest is null ? "" : $", the oldest since {Timestamps.Format(oldest.Value)}";
        string finding = $"{samples} samples wait for ClickHouse{since}. They fill {fill:P0} of 'spool.max_size'.";
        string remedy = "Start 'scits serve', which sends them.";
        if (isRunning)
        {
            remedy = "See the findings on ClickHouse, and the log of 'scits serve'.";
        }

        if (fill > 0.9)
        {
            return Diagnosis.Problem(
                finding,
                $"{remedy} Or raise that setting: writes are refused when it is reached."
            );
        }

        bool isOverdue = !isRunning || Timestamps.Now - oldest > MaxNormalWait.Nanoseconds();
        if (samples > 0 && isOverdue)
        {
            return Diagnosis.Warning(finding, remedy);
        }

        return Diagnosis.Ok("It has no backlog.");
    }

    private static IEnumerable<SpoolRange> UnreadableRanges(IDisk disk, SpoolPosition from, SpoolPosition to)
    {
        SpoolPosition reached = from;
        foreach (Record record in new RecordReader(disk, new Segments(disk)).Read(from.Offset, to.Offset))
        {
            if (record.Offset > reached.Offset)
            {
                yield return new SpoolRange(reached, record.Start);
            }

            reached = record.End;
        }

        if (reached.Offset < to.Offset)
        {
            yield return new SpoolRange(reached, to);
        }
    }
}
