using SciTS.Core;
using SciTS.Core.Checking;
using SciTS.Ingest.Backup;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Doctor;

internal static class SpoolChecks
{
    private static readonly TimeSpan LongestWait = TimeSpan.FromMinutes(1);

    public static IEnumerable<Diagnosis> Of(ServeSettings settings, bool isRunning)
    {
        if (!Directory.Exists(settings.SpoolFolder))
        {
            yield return Diagnosis.Ok("There is none yet.");
            yield break;
        }

        var disk = new Disk(settings.SpoolFolder);
        Restoration.RefuseUnfinished(disk);
        if (disk.SetAsideFiles() is [_, ..] files)
        {
            yield return Diagnosis.Problem(
                $"Acknowledged samples were set aside, in {Printable.Some(files)}.",
                "'scits gaps' gives each cause, and the manual's page on durability the way back. "
                    + $"Then move the files out of {disk.Folder}."
            );
        }

        if (!disk.List().Contains(SpoolFolder.FormatFile))
        {
            yield return Diagnosis.Ok("It has not been used yet.");
            yield break;
        }

        SpoolFolder.CheckFormat(disk);
        Layouts layouts = Layouts.Load(disk);
        Ledger[] Ledgers() =>
            [.. Enumerable.Range(0, layouts.Current.Shards).Select(shard => Ledger.Load(disk, shard))];
        Place end = Ledgers().Select(ledger => ledger.Acknowledged).MaxBy(place => place.Position);
        _ = layouts.For(settings.Shards, end, disk);
        if (disk.List().Contains(Registry.FileName) && disk.ReadTwofold(Registry.FileName) is null)
        {
            yield return Diagnosis.Warning(
                "Its registry is damaged, so a start forgets which files were imported.",
                "Check the disk, and import no file a second time."
            );
        }

        if (end.Time - Timestamps.Now > LongestWait.Nanoseconds())
        {
            yield return Diagnosis.Warning(
                $"Its newest record is from {Timestamps.Format(end.Time)}, which is in the future.",
                "Check this machine's clock: it is wrong, or was."
            );
        }

        // A running store frees records while they are read, so only what is still unsent afterwards counts.
        List<Stretch> unreadable = [.. Unreadable(disk, Ledger.FirstUnsent(Ledgers(), end), end)];
        Place first = Ledger.FirstUnsent(Ledgers(), end);
        if (unreadable.Where(stretch => stretch.To.Position > first.Position).ToList() is [_, ..] damaged)
        {
            yield return Diagnosis.Problem(
                $"Unsent records with {damaged.Sum(stretch => stretch.To.Samples - stretch.From.Samples)} "
                    + "samples are damaged.",
                "Check the disk. The store will set them aside and record a gap; "
                    + "send them again if their source has them."
            );
        }

        long? oldest = new RecordReader(disk, new Segments(disk)).FirstAcceptedAt(first.Position, end.Position);
        yield return Backlog(
            Ledgers().Max(ledger => ledger.Unsent(end).Sum(stretch => stretch.To.Samples - stretch.From.Samples)),
            (double)(end.Position - first.Position) / settings.SpoolBytes,
            oldest,
            isRunning
        );
    }

    /// <summary>The id of the database that it has written that shard's samples to.</summary>
    public static Guid? DatabaseOf(ServeSettings settings, int shard)
    {
        if (!File.Exists(Path.Combine(settings.SpoolFolder, Ledger.FileOf(shard))))
        {
            return null;
        }

        return Ledger.Load(new Disk(settings.SpoolFolder), shard).Database;
    }

    /// <param name="fill">Its share of the spool's limit.</param>
    public static Diagnosis Backlog(long samples, double fill, long? oldest, bool isRunning)
    {
        string finding =
            $"{samples} samples wait for "
            + $"ClickHouse{(oldest is { } time ? $", the oldest since {Timestamps.Format(time)}" : "")}. "
            + $"They fill {fill:P0} of 'spool.max_size'.";
        string remedy = isRunning
            ? "See the findings on ClickHouse, and the log of 'scits serve'."
            : "Start 'scits serve', which sends them.";
        if (fill > 0.9)
        {
            return Diagnosis.Problem(
                finding,
                $"{remedy} Or raise that setting: writes are refused when it is reached."
            );
        }

        if (samples > 0 && (!isRunning || Timestamps.Now - oldest > LongestWait.Nanoseconds()))
        {
            return Diagnosis.Warning(finding, remedy);
        }

        return Diagnosis.Ok("It has no backlog.");
    }

    private static IEnumerable<Stretch> Unreadable(IDisk disk, Place from, Place to)
    {
        Place reached = from;
        foreach (Record record in new RecordReader(disk, new Segments(disk)).Read(from.Position, to.Position))
        {
            if (record.Position > reached.Position)
            {
                yield return new Stretch(
                    reached,
                    new Place(record.Position, record.Header.SamplesBefore, record.Header.AcceptedAt)
                );
            }

            reached = record.After;
        }

        if (reached.Position < to.Position)
        {
            yield return new Stretch(reached, to);
        }
    }
}
