using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Core;
using static SciTS.Benchmark.Reports.Figures;

namespace SciTS.Benchmark.Comparing;

/// <summary>
/// <c>scits bench compare</c>: each figure of run B over that of run A, and whether the difference is more than noise.
/// </summary>
public sealed class RunComparison
{
    // The standard error of a median over that of a mean, and a normal distribution's quartile range in standard
    // deviations.
    private const double MedianError = 1.253,
        QuartileRange = 1.349;

    private readonly Side a;
    private readonly Side b;
    private readonly double? tolerated;
    private readonly List<IReadOnlyList<Cell>> rows = [];
    private readonly List<string> notes = [];
    private readonly List<string> failures = [];
    private bool anyAssumed;

    /// <param name="tolerated">The share by which B may be worse. Null tolerates any.</param>
    /// <exception cref="InputException">A side cannot be read, or the two did not do the same work.</exception>
    public RunComparison(string first, string second, double? tolerated)
    {
        a = Side.Read(first);
        b = Side.Read(second);
        this.tolerated = tolerated;
        foreach ((string one, string other) in Pairs())
        {
            Compare(one, other);
        }

        NoteCircumstances();
    }

    public TextTable Table =>
        new(["Target", "Workload", "Figure", "B is", "A", "B", "B / A", "95% interval"], rows, TextColumns: 4);

    public IReadOnlyList<string> Notes => notes;

    /// <summary>Why a pipeline should fail: work that did not pass, and regressions beyond what is tolerated.</summary>
    public IReadOnlyList<string> Failures => failures;

    private bool HaveOneSeed => (a.Results.Seed, a.Results.RowSeed) == (b.Results.Seed, b.Results.RowSeed);

    private static IEnumerable<(string Name, bool HigherIsBetter, Func<Measurement, Reading?> Read)> FiguresOf(
        Measurement work
    )
    {
        static Reading? Median(LatencySummary? ms)
        {
            if (ms is not { Median: > 0 })
            {
                return null;
            }

            return new Reading(
                ms.Median,
                MedianError * (ms.P75 - ms.P25) / QuartileRange / Math.Sqrt(ms.Count) / ms.Median
            );
        }

        // A tail is known far less well than a middle. Its error is taken as the distance from p95, which is four
        // hundredths of the operations.
        static Reading? Tail(LatencySummary? ms)
        {
            if (ms is not { Median: > 0 })
            {
                return null;
            }

            return new Reading(
                ms.P99,
                (Math.Log(ms.P99 / ms.P95) + Median(ms)!.Value.RelativeError) * Math.Min(1, 10 / Math.Sqrt(ms.Count))
            );
        }

        static Reading? Rate(Measurement load)
        {
            if (load is not { RowsPerSecond: > 0, LatencyMs: { Mean: > 0 } ms })
            {
                return null;
            }

            return new Reading(load.RowsPerSecond.Value, (ms.Stddev ?? ms.Mean) / ms.Mean / Math.Sqrt(ms.Count));
        }

        return work switch
        {
            { Query: not null } => [("median, ms", false, one => Median(one.LatencyMs))],
            { Mixed: not null } =>
            [
                ("write median, ms", false, one => Median(one.LatencyMs)),
                ("write p99, ms", false, one => Tail(one.LatencyMs)),
                ("query median, ms", false, one => Median(one.Mixed?.Queries?.LatencyMs)),
                ("query p99, ms", false, one => Tail(one.Mixed?.Queries?.LatencyMs)),
                ("freshness median, ms", false, one => Median(one.Mixed?.FreshnessMs)),
            ],
            _ =>
            [
                ("rows/s", true, Rate),
                ("bytes a sample", false, one =>
                    one.DiskBytesPerSample is > 0 and var bytes ? new Reading(bytes) : null
                ),
            ],
        };
    }

    // Null is what a run of an earlier version did not record.
    private (string Name, string? Value)[] ConditionsOf(Measurement work, RunResults run) =>
        [
            ("sensors", Count(work.Sensors)),
            ("rows", Count(work.Rows)),
            ("span in seconds", work.SpanSeconds is null ? null : $"{work.SpanSeconds}"),
            ("data", work.Data ?? "the paper's"),
            (
                "query",
                work.Query is { } query ? $"{query.Description} of sensors {string.Join(' ', query.Sensors)}" : ""
            ),
            // Bounds that the benchmark chose from the data follow the seed.
            (
                "bounds",
                work.Query is { } bounded && (work.Data is null || HaveOneSeed)
                    ? $"{bounded.Min} and {bounded.Max}"
                    : null
            ),
            ("cache", work.Query?.Cold == true ? "cold" : "warm"),
            ("schedule", work.Mixed?.Schedule ?? ""),
            ("queries", work.Mixed?.Asked),
            ("sync", run.Sync?.ToString().ToLowerInvariant()),
        ];

    private List<(string, string)> Pairs()
    {
        if ((a.Targets, b.Targets) is ([var one], [var other]))
        {
            return [(one, other)];
        }

        string[] shared = [.. a.Targets.Intersect(b.Targets)];
        if (shared.Length == 0)
        {
            throw new InputException(
                $"{a.Name} and {b.Name} have no target in common.",
                "To compare two targets, write each side as DIR:TARGET."
            );
        }

        notes.AddRange(
            a.Targets.Union(b.Targets).Except(shared).Select(name => $"{name} is on one side only, and is left out.")
        );
        return [.. shared.Select(name => (name, name))];
    }

    private void Compare(string one, string other)
    {
        ILookup<string, Measurement> before = a.WorkOf(one);
        ILookup<string, Measurement> after = b.WorkOf(other);
        string name = one == other ? one : $"{one}, {other}";
        foreach (string label in before.Concat(after).Select(work => work.Key).Distinct())
        {
            RefuseUnlike(label, before[label].FirstOrDefault(), after[label].FirstOrDefault());
            if ((Fault(a, one, before[label]) ?? Fault(b, other, after[label])) is { } fault)
            {
                rows.Add([
                    name,
                    label,
                    Missing,
                    new Cell("not compared", Emphasis.Bad),
                    Missing,
                    Missing,
                    Missing,
                    Missing,
                ]);
                failures.Add($"{name} {label} is not compared: {fault}");
                continue;
            }

            foreach (
                (string figure, bool higherIsBetter, Func<Measurement, Reading?> read) in FiguresOf(
                    before[label].First()
                )
            )
            {
                Reading[] ReadAll(IEnumerable<Measurement> rounds) => [.. rounds.Select(read).OfType<Reading>()];
                if ((ReadAll(before[label]), ReadAll(after[label])) is ([_, ..] below, [_, ..] above))
                {
                    AddRow(name, label, figure, higherIsBetter, below, above);
                }
            }
        }
    }

    private static string? Fault(Side side, string target, IEnumerable<Measurement> rounds)
    {
        if (Comparison.WrongTargets(side.Results).Contains(target))
        {
            return $"in {side.Name} it gave a wrong answer or stored wrong rows.";
        }

        if (rounds.Any(round => !round.HasFigures))
        {
            return $"in {side.Name} it failed.";
        }

        if (rounds.Any(round => round.Mixed?.Outcome == MixedOutcome.ClientBehind))
        {
            return $"in {side.Name} the client fell behind.";
        }

        if (!rounds.Any(round => round.Query?.MeanAnswerRows == 0))
        {
            return null;
        }

        return $"in {side.Name} all its answers were empty.";
    }

    private void AddRow(string name, string label, string figure, bool higherIsBetter, Reading[] below, Reading[] above)
    {
        var ratio = Ratio.Of(above, below);
        anyAssumed |= ratio.Assumed;

        // By how much B is worse at the very least.
        double worse = higherIsBetter ? 1 - ratio.High : ratio.Low - 1;
        Cell verdict =
            ratio.Low <= 1 && ratio.High >= 1 ? "within noise"
            : worse > 0 ? new Cell("worse", Emphasis.Bad)
            : new Cell("better", Emphasis.Best);
        string interval = $"{Number(ratio.Low)} to {Number(ratio.High)}";
        rows.Add([
            name,
            label,
            figure,
            verdict,
            Number(Ratio.Centre(below)),
            Number(Ratio.Centre(above)),
            Number(ratio.Value),
            interval,
        ]);
        if (worse > tolerated)
        {
            failures.Add(
                $"{name} {label} has regressed by more than {100 * tolerated:0.#}%: "
                    + $"its {figure} is {interval} times what it was."
            );
        }
    }

    private void RefuseUnlike(string label, Measurement? before, Measurement? after)
    {
        string? difference =
            before is null || after is null
                ? $"only {(before is null ? b : a).Name} has {label}"
                : ConditionsOf(before, a.Results)
                    .Zip(ConditionsOf(after, b.Results))
                    .Where(pair => pair is ({ Value: { } one }, { Value: { } other }) && one != other)
                    .Select(pair =>
                        $"{label} differs in its {pair.First.Name}, '{pair.First.Value}' against '{pair.Second.Value}'"
                    )
                    .FirstOrDefault();
        if (difference is not null)
        {
            throw new InputException(
                $"{a.Name} and {b.Name} did not do the same work: {difference}.",
                "Run one workload, with the same options, on both sides."
            );
        }
    }

    private void NoteCircumstances()
    {
        if (anyAssumed)
        {
            notes.Add(
                "A side has one round, so its spread between runs is assumed to be 5%, "
                    + "or the other side's if that is more. Run with --repeat 5 to measure it."
            );
        }

        if (
            new[] { a, b }.Any(side =>
                side.Results.Measurements.Exists(one =>
                    one.Status == MeasurementStatus.Unchecked && side.Targets.Contains(one.Target)
                )
            )
        )
        {
            notes.Add("The null target stores nothing, so its figures are unchecked, and are the client's alone.");
        }

        if (a.Results.Machine != b.Results.Machine)
        {
            notes.Add("The two ran on different machines, disks or runtimes.");
        }

        if (!HaveOneSeed)
        {
            notes.Add("The two have different seeds, and so different rows and windows.");
        }
    }
}
