using SciTS.Benchmark.Mixed;
using SciTS.Benchmark.Results;
using static SciTS.Benchmark.Reports.Figures;

namespace SciTS.Benchmark.Reports;

/// <summary>The tables and sentences of mixed loads.</summary>
public static class MixedReport
{
    // Of a load's duration.
    private const double LargestLag = 0.05;

    public static List<Measurement> LoadsOf(RunResults results) =>
        [.. results.Measurements.Where(measurement => measurement.Mixed is not null)];

    public static string OutcomeOf(Measurement load) =>
        load.Mixed!.Outcome switch
        {
            MixedOutcome.Sustained => "sustained",
            MixedOutcome.Overloaded => "overloaded",
            MixedOutcome.ClientBehind => "client behind",
            _ => Check(load),
        };

    /// <summary>A line for each load. Latencies are in ms.</summary>
    public static TextTable Overview(RunResults results) =>
        new(
            [
                "Database",
                "Outcome",
                "Sensors",
                "Rows/s offered",
                "Written",
                "Seconds",
                "Write p99",
                "Query median",
                "Query p99",
                "Idle median",
                "Fresh p99",
                "Write backlog",
                "Client delay",
            ],
            [
                .. from load in LoadsOf(results)
                let mixed = load.Mixed!
                select (IReadOnlyList<Cell>)
                    [
                        NameOf(load, results),
                        new Cell(
                            OutcomeOf(load),
                            mixed.Outcome is MixedOutcome.Overloaded or MixedOutcome.Failed
                                ? Emphasis.Bad
                                : Emphasis.None
                        ),
                        Count(load.Sensors),
                        Count(mixed.OfferedRowsPerSecond),
                        Count(load.RowsPerSecond),
                        Count(load.Seconds),
                        Number(mixed.Writes?.LatencyMs?.P99),
                        Number(mixed.Queries?.LatencyMs?.Median),
                        Number(mixed.Queries?.LatencyMs?.P99),
                        Number(mixed.IdleQueries?.LatencyMs?.Median),
                        Number(mixed.FreshnessMs?.P99),
                        Count(mixed.Writes?.LargestBacklog),
                        Number(mixed.Writes is null ? null : Blame.ClientDelayMs(mixed)),
                    ],
            ],
            TextColumns: 2
        );

    /// <summary>The overview's columns that decide the outcome, which fit a terminal.</summary>
    public static TextTable Brief(RunResults results) =>
        Overview(results)
            .Only("Database", "Outcome", "Sensors", "Rows/s offered", "Write p99", "Query p99", "Fresh p99");

    internal static TextTable ByQuery(IEnumerable<Measurement> loads) =>
        new(
            ["Database", "Query", "Windows", "Answers", "Idle median", "Median", "p99", "Max", "Times as slow"],
            [
                .. from load in loads
                from query in load.Mixed!.ByQuery
                select (IReadOnlyList<Cell>)
                    [
                        load.Target,
                        Summary.TitleOf(query.Query),
                        query.Windows,
                        Count(query.LatencyMs?.Count),
                        Number(query.IdleMs?.Median),
                        Number(query.LatencyMs?.Median),
                        Number(query.LatencyMs?.P99),
                        Number(query.LatencyMs?.Max),
                        Number(query.Slowdown),
                    ],
            ],
            TextColumns: 3
        );

    internal static IEnumerable<string> Findings(RunResults results)
    {
        if (results.Capacities.Count > 0)
        {
            return results.Capacities.Select(capacity => capacity.Sentence);
        }

        return LoadsOf(results)
            .Where(load => load.Verified && !Comparison.WrongTargets(results).Contains(load.Target))
            .Select(load => Sentence(load, NameOf(load, results)));
    }

    /// <summary>A load that is short against its limits keeps them even while its backlog grows.</summary>
    /// <returns>A further sentence, or nothing.</returns>
    internal static string LagOf(Measurement load)
    {
        if (
            load is { Seconds: { } took, Mixed.Timeline: [.., var last] }
            && last.WriteBacklog > load.Clients
            && took > (1 + LargestLag) * last.Seconds
        )
        {
            return $" Its writes were {Time(took - last.Seconds)} behind after {Time(last.Seconds)}, "
                + "so a longer load may break the limits.";
        }

        return "";
    }

    /// <summary>
    /// The geometric mean of the queries' own slowdowns, by how often each was asked. One median over all of them would
    /// follow the mix that happened to be drawn.
    /// </summary>
    internal static double? SlowdownOf(MixedFigures mixed)
    {
        if (mixed.ByQuery.Where(query => query.Slowdown > 0).ToList() is not [_, ..] queries)
        {
            return null;
        }

        return Math.Exp(
            queries.Sum(query => query.LatencyMs!.Count * Math.Log(query.Slowdown!.Value))
                / queries.Sum(query => query.LatencyMs!.Count)
        );
    }

    private static string NameOf(Measurement load, RunResults results) =>
        results.Rounds > 1 ? $"{load.Target} (round {load.Round})" : load.Target;

    private static string Sentence(Measurement load, string name)
    {
        MixedFigures mixed = load.Mixed!;
        string work = $"{Count(load.Sensors)} sensors at {Count(mixed.OfferedRowsPerSecond)} rows/s";
        string cost = SlowdownOf(mixed) switch
        {
            null => "",
            <= 1 => " Beside the writers, its queries were no slower than without them.",
            var slowdown => $" Beside the writers, its queries took {slowdown:0.0#} times as long as without them.",
        };
        string stale =
            mixed.StaleAnswers > 0
                ? $" {mixed.StaleAnswers:N0} answer(s) lacked rows that had just been acknowledged."
                : "";
        return mixed.Outcome switch
        {
            MixedOutcome.Sustained => $"{name} sustained {work}.{LagOf(load)}{cost}{stale}",
            MixedOutcome.Overloaded => $"{name} did not sustain {work}: {List(mixed.Broken)}.{cost}{stale}",
            _ => $"The client itself fell behind on {work}, by {Number(Blame.ClientDelayMs(mixed))} ms, "
                + $"so this load says nothing about {name}.",
        };
    }
}
