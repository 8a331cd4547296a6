using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Checking;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Doctor;

internal static partial class ClockChecks
{
    private const string Synchronise = "Run a time service there, as with 'timedatectl set-ntp true'.";
    private const int NotSynchronised = 5;

    // More than any machine's struct timex. All zeros asks, and sets nothing.
    private const int TimexBytes = 512;

    public static async Task<List<Diagnosis>> OfAsync(IReadOnlyList<ServerAddress> servers, CancellationToken cancel)
    {
        List<Diagnosis> found =
        [
            AskKernel(new byte[TimexBytes]) is >= 0 and not NotSynchronised
                ? Diagnosis.Ok("This machine's clock is synchronised.")
                : Diagnosis.Warning(
                    "This machine's clock is not known to be synchronised, "
                        + "and it stamps the samples that have no time.",
                    Synchronise
                ),
        ];
        foreach (ServerAddress server in servers)
        {
            using CancellationTokenSource limit = cancel.OrAfter(TimeSpan.FromSeconds(5));
            try
            {
                using var session = new ClickHouseSession(server);
                long before = Timestamps.Now;
                long there = await session.NumberAsync("SELECT toUnixTimestamp64Nano(now64(9))", limit.Token);
                long after = Timestamps.Now;
                found.Add(Skew($"{server}", (there - Math.Clamp(there, before, after)) / 1e9));
            }
            catch (Exception error)
                when (error is InputException || (StoreConnection.IsFailure(error) && !cancel.IsCancellationRequested))
            {
                // The checks of ClickHouse report that.
            }
        }

        return found;
    }

    /// <param name="seconds">How far it is ahead, at the least.</param>
    public static Diagnosis Skew(string server, double seconds)
    {
        string finding =
            $"The clock of {server} is {Math.Abs(seconds):0.0} s {(seconds > 0 ? "ahead of" : "behind")} this "
            + "one, and it decides retention and which sensors are stale.";
        return Math.Abs(seconds) switch
        {
            < 1 => Diagnosis.Ok($"The clock of {server} agrees with this one."),
            < 15 => Diagnosis.Warning(finding, Synchronise),
            _ => Diagnosis.Problem(finding, Synchronise),
        };
    }

    [LibraryImport("libc", EntryPoint = "adjtimex")]
    private static partial int AskKernel([In, Out] byte[] timex);
}
