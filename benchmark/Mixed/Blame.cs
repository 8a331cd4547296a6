using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Mixed;

/// <summary>
/// Holds a mixed load against its limits, and blames the database only for what the client cannot explain.
/// </summary>
internal static class Blame
{
    public static MixedFigures Judged(MixedFigures figures)
    {
        // A client that stood still also made the operations under way look slow.
        double stall = Math.Max(figures.Writes?.LongestStallMs ?? 0, figures.Queries?.LongestStallMs ?? 0);
        static Check Of(string name, LaneFigures? lane, double limit) =>
            new(
                name,
                lane?.LatencyMs?.P99,
                lane?.WithoutClientMs?.P99,
                limit,
                lane is { GaveUp: true } ? lane.Abandoned : 0
            );

        Check[] checks =
        [
            Of("write latency", figures.Writes, figures.Limits.WriteMs),
            Of("query latency", figures.Queries, figures.Limits.QueryMs),
            new("freshness", figures.FreshnessMs?.P99, figures.FreshnessMs?.P99, figures.Limits.FreshnessMs, 0),
        ];
        var broken = checks.Where(check => check.Seen > check.Limit || check.Abandoned > 0).ToList();
        return figures with
        {
            Broken =
            [
                .. broken.Select(check =>
                    $"{check.Name} was {Figures.Number(check.Seen)} ms at p99 against a limit of "
                    + $"{Figures.Count(check.Limit)} ms"
                    + (check.Abandoned > 0 ? $", with {check.Abandoned:N0} never begun" : "")
                ),
            ],
            Outcome =
                broken.Count == 0 ? MixedOutcome.Sustained
                : broken.Exists(check => check.WithoutClient - stall > check.Excusable) ? MixedOutcome.Overloaded
                : MixedOutcome.ClientBehind,
        };
    }

    /// <summary>The client's own delay at p99, or its longest stall.</summary>
    public static double ClientDelayMs(MixedFigures figures) =>
        new[] { figures.Writes, figures.Queries }.Max(lane =>
            Math.Max(lane?.ClientDelayMs?.P99 ?? 0, lane?.LongestStallMs ?? 0)
        );

    /// <summary>One limit, and the 99th percentile that was held against it, in ms.</summary>
    private sealed record Check(string Name, double? Seen, double? WithoutClient, double Limit, long Abandoned)
    {
        /// <summary>
        /// The most that the database may have taken. A lane can give up within its limit, and then the larger share
        /// decides.
        /// </summary>
        public double Excusable => Abandoned > 0 ? Math.Min(Limit, Seen!.Value / 2) : Limit;
    }
}
