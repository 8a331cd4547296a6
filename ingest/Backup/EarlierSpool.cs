using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Backup;

/// <summary>
/// What a folder holds before a spool alone is restored into it: nothing, or the spool of an earlier, full backup of
/// the same store. Both count their records by the same positions.
/// </summary>
/// <param name="Ledgers">One for each shard, or none.</param>
internal sealed record EarlierSpool(IReadOnlyList<Ledger> Ledgers, Registry Registry)
{
    public static EarlierSpool Load(IDisk disk)
    {
        if (disk.List().Contains(Registry.FileName))
        {
            return new EarlierSpool(LedgersOf(disk), LoadRegistry(disk).Registry);
        }

        return new EarlierSpool([], new Registry());
    }

    /// <summary>Makes the later spool, which is on the disk now, fit the tables.</summary>
    /// <param name="lastBlocks">When each shard's newest block was made; 0 if it has none.</param>
    /// <returns>
    /// The times between which records arrived that are neither in the tables nor in a spool, if any did.
    /// </returns>
    public (long From, long To)? Join(IDisk disk, long[] lastBlocks)
    {
        List<(long From, long To)> lacking = [];
        foreach ((int shard, Ledger later) in LedgersOf(disk).Index())
        {
            long held = lastBlocks[shard];
            if (Ledgers.ElementAtOrDefault(shard) is { } earlier)
            {
                WithUnsentOf(earlier, later).Save(disk, shard);

                // A block on its way may be in the tables in part, and so is not sent again.
                held = earlier.Sending?.Records.From.Time ?? earlier.Acknowledged.Time;
            }

            if (LastSent(later) > held)
            {
                lacking.Add((held, LastSent(later)));
            }
        }

        if (lacking.Count == 0)
        {
            return null;
        }

        long from = lacking.Min(times => times.From);
        long to = lacking.Max(times => times.To);
        ForgetWhatIsLost(disk, from, to);
        return (from, to);
    }

    private static List<Ledger> LedgersOf(IDisk disk) =>
        [.. Enumerable.Range(0, Layouts.Load(disk).Current.Shards).Select(shard => Ledger.Load(disk, shard))];

    private static (Registry Registry, Place Covered) LoadRegistry(IDisk disk) =>
        Registry.Load(
            disk.ReadTwofold(Registry.FileName) ?? throw new IOException("The restored registry is damaged.")
        );

    /// <summary>When the newest record arrived that has been sent.</summary>
    private static long LastSent(Ledger ledger)
    {
        Place sent = ledger.Acknowledged;
        foreach (Stretch unsent in ledger.Unsent(ledger.Acknowledged).Reverse())
        {
            if (unsent.To.Position == sent.Position)
            {
                sent = unsent.From;
            }
        }

        return sent.Time;
    }

    // What the store sent between the two backups went to tables that are gone, so it is unsent again.
    private static Ledger WithUnsentOf(Ledger earlier, Ledger later)
    {
        IEnumerable<Stretch> again = (earlier with { Sending = null }).Unsent(earlier.Acknowledged);
        foreach (Stretch unsent in later.Unsent(later.Acknowledged))
        {
            again = again.SelectMany(stretch => Without(stretch, unsent));
        }

        return later with
        {
            Backlog = [.. again.Concat(later.Backlog).OrderBy(stretch => stretch.From.Position)],
        };
    }

    private static IEnumerable<Stretch> Without(Stretch whole, Stretch part)
    {
        if (whole.From.Position < part.From.Position)
        {
            yield return part.From.Position < whole.To.Position ? whole with { To = part.From } : whole;
        }

        if (part.To.Position < whole.To.Position)
        {
            yield return whole.From.Position < part.To.Position ? whole with { From = part.To } : whole;
        }
    }

    // Otherwise a file or a request of that time would be taken for a repeat.
    private void ForgetWhatIsLost(IDisk disk, long from, long to)
    {
        (Registry later, Place covered) = LoadRegistry(disk);
        later.ForgetReceipts(from, to);
        later.ForgetCheckpoints(from, to, Registry);
        disk.ReplaceTwofold(Registry.FileName, later.Save(covered));
    }
}
