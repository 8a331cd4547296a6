using System.Diagnostics;
using SciTS.Core;
using SciTS.Services.Processes;

namespace SciTS.Demo;

/// <summary>One of the demo's programs, with a log of its own. It ends with this process, however that ends.</summary>
internal sealed class ChildProcess(string name, Process process, string log) : IAsyncDisposable
{
    private static readonly TimeSpan StartTimeout = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan StopTimeout = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan PollInterval = TimeSpan.FromMilliseconds(20);

    public static async Task<ChildProcess> StartAsync(string name, ProcessSpec command, DemoFolder folder)
    {
        string log = folder[$"{name}.log"];
        await File.WriteAllTextAsync(log, "");
        return new ChildProcess(name, await Spawner.StartAsync(command, folder.Path, log, detached: false), log);
    }

    /// <exception cref="RunException">It ended first.</exception>
    public async Task WaitForLogAsync(string word, CancellationToken cancel)
    {
        var waited = Stopwatch.StartNew();
        while (!File.ReadAllText(log).Contains(word, StringComparison.Ordinal))
        {
            if (process.HasExited || waited.Elapsed > StartTimeout)
            {
                throw Failure("did not start");
            }

            await Task.Delay(PollInterval, cancel);
        }
    }

    /// <summary>Waits for a program that does one thing and ends.</summary>
    public async Task WaitForSuccessAsync(CancellationToken cancel)
    {
        await process.WaitForExitAsync(cancel);
        if (process.ExitCode != 0)
        {
            throw Failure("failed");
        }
    }

    /// <summary>Throws once the program has ended, and never returns.</summary>
    public async Task WatchAsync(CancellationToken cancel)
    {
        await process.WaitForExitAsync(cancel);
        throw Failure($"ended with code {process.ExitCode}");
    }

    public async ValueTask DisposeAsync()
    {
        if (!process.HasExited)
        {
            ProcessId.Find(process.Id)?.Send(Signal.Terminate);
            await Task.WhenAny(process.WaitForExitAsync(), Task.Delay(StopTimeout));
            process.Kill();
            await process.WaitForExitAsync();
        }

        process.Dispose();
    }

    private RunException Failure(string what) =>
        new(
            $"The demo's {name} {what}.",
            string.Join(
                '\n',
                File.ReadLines(log).TakeLast(3).DefaultIfEmpty("It gave no reason. Start the demo again.")
            )
        );
}
