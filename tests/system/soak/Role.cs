using SciTS.Services.Processes;

namespace SciTS.SystemTests.Soak;

/// <summary>
/// A <c>scits</c> command that is started again and again. The log of all its lives goes into one file.
/// </summary>
/// <param name="ready">What it says once it works.</param>
internal sealed class Role(string name, TempFolder folder, string ready, string words) : IDisposable
{
    private CliProcess? cli;

    public string Name => name;

    /// <summary>Null between two lives.</summary>
    public ProcessId? Id { get; private set; }

    /// <summary>A start may fail, as on a full disk. It is then tried again, as a service manager would.</summary>
    public async Task StartAsync()
    {
        await Wait.UntilAsync(
            () =>
            {
                if (cli is not { HasEnded: false })
                {
                    Dispose();
                    cli = new CliProcess(folder, words.Split(' '));
                }

                return cli.Errors.Contains(ready, StringComparison.Ordinal);
            },
            () => $"{name} is ready:\n{cli!.Errors}"
        );
        Id = cli!.Id;
    }

    public void Send(Signal signal) => cli!.Send(signal);

    /// <summary>Fails if it has ended by itself.</summary>
    public async Task<Outcome> EndAsync(Signal signal)
    {
        Assert.False(cli!.HasEnded, $"{name} has ended by itself:\n{cli.Errors}");
        Id = null;
        Send(signal);
        await Wait.UntilAsync(() => cli.HasEnded, $"{name} ends");
        Outcome outcome = await cli.EndAsync();
        return signal == Signal.Kill ? outcome with { Code = 0 } : outcome;
    }

    public void Dispose()
    {
        if (cli is not null)
        {
            File.AppendAllText(Path.Combine(SoakRun.Logs, $"{name}.log"), $"{cli.Errors}\n{cli.Output}----\n");
            cli.Dispose();
            cli = null;
        }
    }
}
