namespace SciTS.Ingest.Spool;

/// <summary>
/// Makes a spool that is restored by itself fit the tables. The folder was empty before, or held the spool of an
/// earlier, full backup of the same store. Both spools count their records by the same offsets.
/// </summary>
/// <param name="earlierLedgers">One for each shard, or none.</param>
internal sealed class SpoolMerge(IDisk disk, IReadOnlyList<Ledger> earlierLedgers, Registry earlierRegistry)
{
    /// <summary>Remembers what the folder holds, before the later spool replaces that.</summary>
    public static SpoolMerge Prepare(IDisk disk)
    {
        if (!disk.Has(Registry.FileName))
        {
            return new SpoolMerge(disk, [], new Registry());
        }

        return new SpoolMerge(disk, Ledger.LoadAll(disk), LoadRegistry(disk).Registry);
    }

    /// <summary>Is to be called once the later spool is on the disk.</summary>
    /// <param name="lastBlockTimes">When each shard's newest block was made, or 0 if it has none.</param>
    /// <returns>
    /// The times between which records arrived that are neither in the tables nor in a spool, if any did.
    /// </returns>
    public (long From, long To)? Merge(IReadOnlyList<long> lastBlockTimes)
    {
        List<(long From, long To)> losses = [];
        foreach ((int shard, Ledger later) in Ledger.LoadAll(disk).Select(ledger => ledger.WithSlicesUnsent()).Index())
        {
            long keptUntil = lastBlockTimes[shard];
            Ledger? earlier = earlierLedgers.ElementAtOrDefault(shard);
            (earlier is null ? later : WithUnsentOf(earlier, later)).Save(disk, shard);
            if (earlier is not null)
            {
                // A block that was on its way may be in the tables in part, and so is not sent again.
                keptUntil = earlier.Sending?.Records.From.Time ?? earlier.Acknowledged.Time;
            }

            long sentUntil = LastSentTime(later);
            if (sentUntil > keptUntil)
            {
                losses.Add((keptUntil, sentUntil));
            }
        }

        if (losses.Count == 0)
        {
            return null;
        }

        long from = losses.Min(loss => loss.From);
        long to = losses.Max(loss => loss.To);
        ForgetWhatIsLost(from, to);
        return (from, to);
    }

    private static (Registry Registry, SpoolPosition Covered) LoadRegistry(IDisk disk) =>
        Registry.Load(
            disk.ReadMirrored(Registry.FileName) ?? throw new IOException("The restored registry is damaged.")
        );

    /// <summary>Tells when the newest record arrived that has been sent.</summary>
    private static long LastSentTime(Ledger ledger)
    {
        SpoolPosition sent = ledger.Acknowledged;
        foreach (SpoolRange unsent in ledger.Unsent(ledger.Acknowledged).Reverse())
        {
            if (unsent.To.Offset == sent.Offset)
            {
                sent = unsent.From;
            }
        }

        return sent.Time;
    }

    // What the store sent between the two backups went to tables that are gone, so it is unsent again.
    private static Ledger WithUnsentOf(Ledger earlier, Ledger later)
    {
        IEnumerable<SpoolRange> unsentAgain = (earlier with { Sending = null }).Unsent(earlier.Acknowledged);
        foreach (SpoolRange stillUnsent in later.Unsent(later.Acknowledged))
        {
            unsentAgain = unsentAgain.SelectMany(range => Subtract(range, stillUnsent));
        }

        return later with
        {
            Backlog = [.. unsentAgain.Concat(later.Backlog).OrderBy(range => range.From.Offset)],
        };
    }

    private static IEnumerable<SpoolRange> Subtract(SpoolRange range, SpoolRange removed)
    {
        if (removed.To.Offset <= range.From.Offset || range.To.Offset <= removed.From.Offset)
        {
            yield return range;
            yield break;
        }

        if (range.From.Offset < removed.From.Offset)
        {
            yield return range with
            {
                To = removed.From,
            };
        }

        if (removed.To.Offset < range.To.Offset)
        {
            yield return range with
            {
                From = removed.To,
            };
        }
    }

    // Otherwise a source would go on after what it delivered in that time.
    private void ForgetWhatIsLost(long from, long to)
    {
        (Registry later, SpoolPosition covered) = LoadRegistry(disk);
        later.ForgetCheckpoints(from, to, earlierRegistry);
        disk.ReplaceMirrored(Registry.FileName, later.Save(covered));
    }
}
