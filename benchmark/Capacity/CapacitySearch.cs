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
    private const int MaxConfirmations = 4;
    private const double SmallestFactor = 1.0 / 1024;

    // The factors that were not sustained, and whether that is certain. One hiccup is enough to fail a short trial.
    private readonly SortedList<double, bool> failed = [];
    private double? passed;

    /// <summary>The lowest factor that was not sustained, or could not be tried.</summary>
    public double? Ceiling => failed.Count > 0 ? failed.Keys[0] : null;

    /// <returns>The factor that a longer run confirmed, or null if none did.</returns>
    public async Task<double?> RunAsync()
    {
        if (!await BracketAsync())
        {
            return null;
        }

        return await ConfirmAsync();
    }

    /// <returns>False if the search must end without a result.</returns>
    private async Task<bool> BracketAsync()
    {
        double? next = Math.Min(1, upTo);
        while (next is { } factor)
        {
            TrialOutcome outcome = await tryAsync(factor, false);
            bool isTooSmallToRun = outcome == TrialOutcome.Impossible && passed is null;
            if (outcome == TrialOutcome.Fatal || isTooSmallToRun)
            {
                return false;
            }

            if (outcome == TrialOutcome.Sustained)
            {
                passed = factor;
                _ = failed.Remove(factor);
            }
            else
            {
                failed[factor] = outcome == TrialOutcome.Impossible || failed.ContainsKey(factor);
            }

            next = NextTrial();
        }

        return true;
    }

    // A load that passed a short trial may fail a long one. Each step back is twice as large as the one before.
    private async Task<double?> ConfirmAsync()
    {
        if (passed is not { } candidate)
        {
            return null;
        }

        for (int attempt = 0; attempt < MaxConfirmations; attempt++)
        {
            TrialOutcome outcome = await tryAsync(candidate, true);
            if (outcome == TrialOutcome.Sustained)
            {
                return candidate;
            }

            if (outcome == TrialOutcome.Fatal)
            {
                return null;
            }

            failed[candidate] = true;
            candidate /= Math.Pow(1 + precision, 1 << attempt);
        }

        return null;
    }

    private double? NextTrial()
    {
        if (Ceiling is not { } high)
        {
            return passed < upTo ? Math.Min(2 * passed.Value, upTo) : null;
        }

        if (passed is not { } low)
        {
            return high > SmallestFactor ? high / 2 : null;
        }

        if (high > low * (1 + precision))
        {
            return Math.Sqrt(low * high);
        }

        // The ceiling must fail twice before it is believed.
        if (failed[high])
        {
            return null;
        }

        return high;
    }
}
