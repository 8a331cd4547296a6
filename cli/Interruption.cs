using System.Runtime.InteropServices;

namespace SciTS.Cli;

/// <summary>
/// Turns Ctrl-C, SIGTERM and a closed terminal into a request to stop in order. A second Ctrl-C ends the process at
/// once.
/// </summary>
internal sealed class Interruption : IDisposable
{
    // A terminal and a wrapper such as timeout(1) may each pass the same Ctrl-C on.
    private const long EchoMilliseconds = 500;

    private readonly CancellationTokenSource source = new();
    private readonly PosixSignalRegistration[] registrations;
    private long firstAt;

    public Interruption() =>
        registrations = [
            Register(PosixSignal.SIGHUP, 1),
            Register(PosixSignal.SIGINT, 2),
            Register(PosixSignal.SIGTERM, 15),
        ];

    public CancellationToken Token => source.Token;

    /// <summary>128 plus the signal's number, as shells report it. Null if there was none.</summary>
    public int? ExitCode { get; private set; }

    public void Dispose()
    {
        foreach (PosixSignalRegistration registration in registrations)
        {
            registration.Dispose();
        }

        source.Dispose();
    }

    private PosixSignalRegistration Register(PosixSignal signal, int number) =>
        PosixSignalRegistration.Create(signal, context =>
        {
            context.Cancel = ExitCode is null || Environment.TickCount64 - firstAt < EchoMilliseconds;
            if (ExitCode is null)
            {
                firstAt = Environment.TickCount64;
                ExitCode = 128 + number;
                _ = source.CancelAsync();
            }
        });
}
