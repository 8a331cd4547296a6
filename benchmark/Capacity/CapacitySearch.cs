using System.Diagnostics;

namespace SciTS.Benchmark.Capacity;

internal enum TrialOutcome
{
    Sustained,
    NotSustained,

    /// <summary>It is past a limit of the benchmark, and was not run.</summary>
    Impossible,

    /// <summary>An answer was wrong or the server is gone, so no figure can be given.</summary>
    Fatal,
}

/// <summary>
/// Finds the highest factor of a load that is sustained: it doubles or halves, bisects, and then confirms both ends.
/// </summary>
/// <param name="tryAsync">Takes the factor, and whether this is the longer run.</param>
internal sealed class CapacitySearch(Func<double, bool, Task<TrialOutcome>> tryAsync, double precision, double upTo)
{
    private const int MostConfirmations = 4;
    private const double SmallestFactor = 1.0 / 1024;

    // The factors that were not sustained, and whether that is certain. One hiccup is enough to fail a short trial.
    private readonly SortedList<double, bool> failed = [];
    private double? passed;

    /// <summary>The lowest factor that was not sustained, or could not be tried.</summary>
    public double? Ceiling => failed.Count > 0 ? failed.Keys[0] : null;

    /// <returns>The factor that a longer run confirmed, or null if none did.</returns>
    public async Task<double?> RunAsync()
    {
        for (double? factor = Math.Min(1, upTo); factor is { } next; factor = NextTrial())
        {
            TrialOutcome outcome = await tryAsync(next, false);

            // A load that is too small to be run ends the way down.
            if (outcome == TrialOutcome.Fatal || (outcome == TrialOutcome.Impossible && passed is null))
            {
                return null;
            }

            if (outcome == TrialOutcome.Sustained)
            {
                passed = next;
                _ = failed.Remove(next);
            }
            else
            {
                failed[next] = outcome == TrialOutcome.Impossible || failed.ContainsKey(next);
            }
        }

        // What a short trial bears, a long one may not. Each step back is twice as long as the one before.
        for (int attempt = 0; passed is { } candidate && attempt < MostConfirmations; attempt++)
        {
            switch (await tryAsync(candidate, true))
            {
                case TrialOutcome.Sustained:
                    return candidate;
                case TrialOutcome.Fatal:
                    return null;
                default:
                    failed[candidate] = true;
                    passed = candidate / Math.Pow(1 + precision, 1 << attempt);
                    break;
            }
        }

        return null;
    }

    private double? NextTrial() =>
        (passed, Ceiling) switch
        {
            ({ } low, null) => low < upTo ? Math.Min(2 * low, upTo) : null,
            (null, { } high) => high > SmallestFactor ? high / 2 : null,
            ({ } low, { } high) when high > low * (1 + precision) => Math.Sqrt(low * high),
            ({ }, { } high) => failed[high] ? null : high,
            (null, null) => throw new UnreachableException(),
        };
}
