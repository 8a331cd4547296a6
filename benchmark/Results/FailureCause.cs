using SciTS.Core.Charts;

namespace SciTS.Benchmark.Results;

/// <summary>
/// Checks a mixed load against its limits, and decides whether the database or the client caused a breach.
/// </summary>
internal static class FailureCause
{
    /// <returns>The figures with their outcome and the broken limits filled in.</returns>
    public static MixedFigures Assess(MixedFigures figures)
    {
        double? freshness = figures.FreshnessMs?.P99;
        LimitCheck[] checks =
        [
            LimitCheck.Of("write latency", figures.Writes, figures.Limits.WriteMs),
            LimitCheck.Of("query latency", figures.Queries, figures.Limits.QueryMs),
            new("freshness", freshness, freshness, figures.Limits.FreshnessMs, Abandoned: 0),
        ];
        List<LimitCheck> broken = [.. checks.Where(check => check.IsBroken)];
        return figures with
        {
            Broken = broken.ConvertAll(check => check.Describe()),
            Outcome = OutcomeOf(broken, figures),
        };
    }

    /// <summary>The client's own delay at p99, or its longest stall if that is more.</summary>
    public static double ClientDelayMs(MixedFigures figures) =>
        Math.Max(ClientDelayMs(figures.Writes), ClientDelayMs(figures.Queries));

    private static double ClientDelayMs(OperationFigures? operations) =>
        Math.Max(operations?.ClientDelayMs?.P99 ?? 0, operations?.LongestStallMs ?? 0);

    private static MixedOutcome OutcomeOf(List<LimitCheck> broken, MixedFigures figures)
    {
        if (broken.Count == 0)
        {
            return MixedOutcome.Sustained;
        }

        // A client that stalled also made the operations under way look slow, so its longest stall is taken off.
        double stall = Math.Max(figures.Writes?.LongestStallMs ?? 0, figures.Queries?.LongestStallMs ?? 0);
        if (broken.Exists(check => check.WithoutClient - stall > check.AllowedForDatabase))
        {
            return MixedOutcome.Overloaded;
        }

        return MixedOutcome.ClientBehind;
    }

    /// <summary>One limit and the 99th percentile that was measured for it, in ms.</summary>
    private sealed record LimitCheck(string Name, double? Seen, double? WithoutClient, double Limit, long Abandoned)
    {
        public bool IsBroken => Seen > Limit || Abandoned > 0;

        /// <summary>
        /// A load can be abandoned within its limit. The side that caused over half of the latency is then the cause.
        /// </summary>
        public double AllowedForDatabase => Abandoned > 0 ? Math.Min(Limit, Seen!.Value / 2) : Limit;

        public static LimitCheck Of(string name, OperationFigures? operations, double limit)
        {
            long abandoned = operations is { GaveUp: true } ? operations.Abandoned : 0;
            return new LimitCheck(name, operations?.LatencyMs?.P99, operations?.WithoutClientMs?.P99, limit, abandoned);
        }

        public string Describe()
        {
            string text =
                $"{Name} was {HumanFormat.Number(Seen)} ms at p99 "
                + $"against a limit of {HumanFormat.Count(Limit)} ms";
            if (Abandoned > 0)
            {
                text += $", with {Abandoned:N0} never begun";
            }

            return text;
        }
    }
}
