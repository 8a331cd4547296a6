using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Checking;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;

namespace SciTS.Server.Doctor;

/// <summary>
/// Checks that this machine's clock is synchronised, and that the clocks of the ClickHouse servers agree.
/// </summary>
internal static partial class ClockChecks
{
    private const string Remedy = "Run a time service there, as with 'timedatectl set-ntp true'.";
    private const int KernelClockIsUnsynchronised = 5;

    // This is more than any machine's struct timex. With all zeros, the call only asks, and sets nothing.
    private const int TimexBytes = 512;

    private static readonly TimeSpan AnswerTimeout = TimeSpan.FromSeconds(5);

    public static async Task<IEnumerable<Diagnosis>> RunAsync(
        IReadOnlyList<ServerAddress> servers,
        CancellationToken cancel
    )
    {
        List<Diagnosis> findings = [OwnClock()];
        foreach (ServerAddress server in servers)
        {
            try
            {
                findings.Add(Skew($"{server}", await MeasureSkewAsync(server, cancel)));
            }
            catch (Exception error)
                when (error is InputException
                    || (ClickHouseErrors.IsFailureOrTimeout(error) && !cancel.IsCancellationRequested)
                )
            {
                // The checks of ClickHouse report that.
            }
        }

        return findings;
    }

    /// <param name="seconds">How far the server's clock is ahead, at the least.</param>
    public static Diagnosis Skew(string server, double seconds)
    {
        string direction = seconds > 0 ? "ahead of" : "behind";
        string finding =
            $"The clock of {server} is {Math.Abs(seconds):0.0} s {direction} this one, "
            + "and it decides retention and which sensors are stale.";
        return Math.Abs(seconds) switch
        {
            < 1 => Diagnosis.Ok($"The clock of {server} agrees with this one."),
            < 15 => Diagnosis.Warning(finding, Remedy),
            _ => Diagnosis.Problem(finding, Remedy),
        };
    }

    private static Diagnosis OwnClock()
    {
        if (AdjustTime(new byte[TimexBytes]) is < 0 or KernelClockIsUnsynchronised)
        {
            return Diagnosis.Warning(
                "This machine's clock is not known to be synchronised, and it stamps the samples that have no time.",
                Remedy
            );
        }

        return Diagnosis.Ok("This machine's clock is synchronised.");
    }

    private static async Task<double> MeasureSkewAsync(ServerAddress server, CancellationToken cancel)
    {
        using CancellationTokenSource timeout = cancel.OrAfter(AnswerTimeout);
        using var session = new ClickHouseSession(server);
        long before = Timestamps.Now;
        long there = await session.NumberAsync("SELECT toUnixTimestamp64Nano(now64(9))", timeout.Token);
        long after = Timestamps.Now;
        return (there - Math.Clamp(there, before, after)) / 1e9;
    }

    [LibraryImport("libc", EntryPoint = "adjtimex")]
    private static partial int AdjustTime([In, Out] byte[] timex);
}
