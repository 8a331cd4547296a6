using SciTS.Core;

namespace SciTS.Ingest.Import.Storing;

/// <summary>What to do with a file that begins like an imported one or has its path, but differs.</summary>
public enum IfChanged
{
    Stop,

    /// <summary>Store the samples that are later than any stored from the other.</summary>
    Newer,

    /// <summary>Store it whole, as a file of its own.</summary>
    All,

    /// <summary>Store it whole even if it has not changed, for when the store has lost it.</summary>
    Again,
}

/// <summary>Where in a file its new samples begin.</summary>
/// <param name="Source">The checkpoint to go on with.</param>
/// <param name="Previous">That checkpoint's value now.</param>
/// <param name="Stored">How many of the file's first samples need no storing.</param>
/// <param name="Hash">The fingerprint of those.</param>
/// <param name="Warning">What the user must know about it.</param>
internal sealed record ImportPlan(
    string Source,
    string? Previous,
    long Stored,
    ulong Hash,
    Overlap? LeftOut = null,
    string? Warning = null
)
{
    /// <summary>Files that begin alike each have a checkpoint, numbered from 1.</summary>
    public static string SourceOf(Survey survey, int version) => $"{survey.Source}/{version}";

    /// <param name="checkpoints">Of all imported files that begin like this one.</param>
    /// <param name="atPath">What earlier imports from its path have in common with it.</param>
    /// <param name="printAt">The file's fingerprint at a count below its own.</param>
    /// <exception cref="InputException">Only the user can decide.</exception>
    public static async Task<ImportPlan> MakeAsync(
        SampleFile file,
        Survey survey,
        IReadOnlyList<string> checkpoints,
        EarlierContents? atPath,
        IfChanged ifChanged,
        Func<long, Task<Fingerprint>> printAt
    )
    {
        Imported[] known = [.. checkpoints.Select(Imported.Parse)];
        var fresh = new ImportPlan(SourceOf(survey, known.Length + 1), Previous: null, Stored: 0, Hash: 0);
        if (ifChanged == IfChanged.Again)
        {
            return fresh;
        }

        foreach (
            (int at, Imported before) in known
                .Index()
                .Where(one => one.Item.Count <= survey.Samples)
                .OrderByDescending(one => one.Item.Count)
        )
        {
            Fingerprint print = before.Count == survey.Samples ? survey.Fingerprint : await printAt(before.Count);
            var plan = new ImportPlan(
                SourceOf(survey, at + 1),
                checkpoints[at],
                before.Count,
                print.Hash,
                before.LeftOut
            );
            if (print.Hash == before.Hash)
            {
                return plan;
            }

            // With no sample before it, nothing shows that this is the same file.
            if (print.HashBeforeLast == before.HashBeforeLast && before.Count > 1)
            {
                return plan with
                {
                    Stored = before.Count - 1,
                    Hash = print.HashBeforeLast,
                    Warning =
                        $"its sample {before.Count:N0} was half written when it was imported before: "
                        + "the whole value is stored now, and the cut one stays beside it",
                };
            }
        }

        bool comparedWhole = survey.Fingerprint.MarkedCount == survey.Samples;
        if (
            Array.FindIndex(known, before => before.BeginsWith(survey)) is >= 0 and var longer
            && (comparedWhole || ifChanged != IfChanged.All)
        )
        {
            string rest = comparedWhole
                ? ""
                : $"; only its first {survey.Fingerprint.MarkedCount:N0} samples can be compared, "
                    + "and --if-changed all stores it anyway";
            string warning =
                $"a shorter copy of '{known[longer].File}', of which {known[longer].Count:N0} samples are stored{rest}";
            return new ImportPlan(
                SourceOf(survey, longer + 1),
                checkpoints[longer],
                survey.Samples,
                survey.Fingerprint.Hash,
                Warning: warning
            );
        }

        if ((known is [] && atPath is null) || ifChanged == IfChanged.All)
        {
            return fresh;
        }

        if (atPath is { HasHoles: true })
        {
            throw new InputException(
                $"{file.Name} has changed since an import of it broke off. Its rows were not in time order, "
                    + "so older ones may be missing.",
                "Import a copy of it as it was, and then this one with --if-changed newer. "
                    + "Or pass --if-changed all, which stores some samples twice."
            );
        }

        long latest = known.Select(before => before.Latest).Append(atPath?.Latest ?? long.MinValue).Max();
        if (ifChanged != IfChanged.Newer)
        {
            throw (known is [] ? ChangedAtPath(file, latest) : Changed(file, known[^1], latest));
        }

        return fresh with
        {
            LeftOut = new Overlap(survey.Samples, latest),
            Warning =
                "it differs from "
                + $"{(known is [] ? "what was imported from its path" : $"'{known[^1].File}'")}, "
                + $"so its samples up to {Timestamps.Format(latest)} are left out",
        };
    }

    private static string Choices(long latest) =>
        $"Pass --if-changed newer to store only its samples after {Timestamps.Format(latest)}, "
        + "or --if-changed all to store all of them beside the earlier ones.";

    private static InputException ChangedAtPath(SampleFile file, long latest) =>
        new(
            $"{file.Name} was imported before with sensors and times that it has now, but begins differently: "
                + "it has changed, or has other options.",
            Choices(latest)
        );

    private static InputException Changed(SampleFile file, Imported before, long latest)
    {
        string cause =
            before.Zone == file.Options.Zone?.Id
                ? "it was edited, is read with other options, or is another file"
                : $"that import had {(before.Zone is null ? "no --timezone" : $"--timezone {before.Zone}")}";
        return new InputException(
            $"{file.Name} begins like '{before.File}', of which {Words.Count(before.Count, "sample")} "
                + $"{(before.Count == 1 ? "is" : "are")} stored, but its samples differ: {cause}.",
            Choices(latest)
        );
    }
}
