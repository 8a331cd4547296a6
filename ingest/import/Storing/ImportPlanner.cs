using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>Compares a file with earlier imports, and decides which of its samples are to be stored.</summary>
/// <param name="checkpoints">The checkpoints of all imported files that begin like this one.</param>
internal sealed class ImportPlanner(
    SampleFile file,
    FileSummary summary,
    IReadOnlyList<string> checkpoints,
    IfChanged ifChanged
)
{
    private readonly ImportCheckpoint[] earlier = [.. checkpoints.Select(ImportCheckpoint.Parse)];

    /// <param name="atPath">What earlier imports from the same path have in common with the file.</param>
    /// <param name="fingerprintAt">Gives the fingerprint of the file's first so many samples.</param>
    /// <exception cref="InputException">The file has changed, and only the user can say what to store.</exception>
    public async Task<ImportPlan> PlanAsync(EarlierContents? atPath, Func<long, Task<Fingerprint>> fingerprintAt)
    {
        if (ifChanged == IfChanged.Again)
        {
            return PlanAsNew();
        }

        ImportPlan? plan = await PlanAsContinuationAsync(fingerprintAt) ?? PlanAsShorterCopy();
        if (plan is not null)
        {
            return plan;
        }

        bool isUnknown = earlier.Length == 0 && atPath is null;
        if (isUnknown || ifChanged == IfChanged.All)
        {
            return PlanAsNew();
        }

        return PlanAsChanged(atPath);
    }

    private ImportPlan PlanAsNew() =>
        new(ImportPlan.SourceOf(summary, earlier.Length + 1), Previous: null, Stored: 0, Hash: 0);

    private ImportPlan Resume(int index, long stored, ulong hash) =>
        new(ImportPlan.SourceOf(summary, index + 1), checkpoints[index], stored, hash);

    /// <summary>Finds the longest earlier import whose samples are the first of this file.</summary>
    private async Task<ImportPlan?> PlanAsContinuationAsync(Func<long, Task<Fingerprint>> fingerprintAt)
    {
        foreach ((int index, ImportCheckpoint before) in earlier.Index().OrderByDescending(entry => entry.Item.Count))
        {
            if (before.Count > summary.Samples)
            {
                continue;
            }

            Fingerprint fingerprint = await fingerprintAt(before.Count);
            if (fingerprint.Hash == before.Hash)
            {
                return Resume(index, before.Count, fingerprint.Hash) with { LeftOut = before.LeftOut };
            }

            // Only the last sample differs, and it may have been cut short. If it is the only one, nothing shows that
            // this is the same file.
            if (fingerprint.HashBeforeLast == before.HashBeforeLast && before.Count > 1)
            {
                return Resume(index, before.Count - 1, fingerprint.HashBeforeLast) with
                {
                    LeftOut = before.LeftOut,
                    Warning =
                        $"its sample {before.Count:N0} was half written when it was imported before: "
                        + "the whole value is stored now, and the cut one stays beside it",
                };
            }
        }

        return null;
    }

    private ImportPlan? PlanAsShorterCopy()
    {
        int index = Array.FindIndex(earlier, before => before.BeginsWith(summary));
        long compared = summary.Fingerprint.LastPrefixLength;
        bool isFullyCompared = compared == summary.Samples;
        if (index < 0 || (!isFullyCompared && ifChanged == IfChanged.All))
        {
            return null;
        }

        ImportCheckpoint longer = earlier[index];
        string warning = $"a shorter copy of '{longer.File}', of which {longer.Count:N0} samples are stored";
        if (!isFullyCompared)
        {
            warning += $"; only its first {compared:N0} samples can be compared, and --if-changed all stores it anyway";
        }

        return Resume(index, summary.Samples, summary.Fingerprint.Hash) with
        {
            Warning = warning,
        };
    }

    private ImportPlan PlanAsChanged(EarlierContents? atPath)
    {
        // If an import of rows out of time order broke off, "newer" would skip rows that were never stored.
        if (atPath is { HasGaps: true })
        {
            throw new InputException(
                $"{file.Name} has changed since an import of it broke off. Its rows were not in time order, "
                    + "so older ones may be missing.",
                "Import a copy of it as it was, and then this one with --if-changed newer. "
                    + "Or pass --if-changed all, which stores some samples twice."
            );
        }

        long latest = atPath?.Latest ?? long.MinValue;
        foreach (ImportCheckpoint before in earlier)
        {
            latest = Math.Max(latest, before.Latest);
        }

        if (ifChanged != IfChanged.Newer)
        {
            throw new InputException(
                DescribeChange(),
                $"Pass --if-changed newer to store only its samples after {Timestamps.Format(latest)}, "
                    + "or --if-changed all to store all of them beside the earlier ones."
            );
        }

        string other = earlier.Length == 0 ? "what was imported from its path" : $"'{earlier[^1].File}'";
        return PlanAsNew() with
        {
            LeftOut = new Overlap(summary.Samples, latest),
            Warning = $"it differs from {other}, so its samples up to {Timestamps.Format(latest)} are left out",
        };
    }

    private string DescribeChange()
    {
        if (earlier.Length == 0)
        {
            return $"{file.Name} was imported before with sensors and times that it has now, but begins differently: "
                + "it has changed, or has other options.";
        }

        ImportCheckpoint before = earlier[^1];
        string verb = before.Count == 1 ? "is" : "are";
        return $"{file.Name} begins like '{before.File}', of which {MessageText.Count(before.Count, "sample")} "
            + $"{verb} stored, but its samples differ: {LikelyCause(before)}.";
    }

    private string LikelyCause(ImportCheckpoint before)
    {
        if (before.Zone == file.Options.Zone?.Id)
        {
            return "it was edited, is read with other options, or is another file";
        }

        if (before.Zone is null)
        {
            return "that import had no --timezone";
        }

        return $"that import had --timezone {before.Zone}";
    }
}
