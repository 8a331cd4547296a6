using System.Collections.Concurrent;
using System.Diagnostics;
using System.Text.RegularExpressions;

namespace SciTS.SystemTests.Release;

/// <summary>One bash that takes commands in turn, so that variables and jobs last as they do for a reader.</summary>
public sealed partial class ManualShell : IAsyncDisposable
{
    private const string ExitCodeLabel = "manual-test-exit-code=";

    private readonly ConcurrentQueue<string> printed = [];
    private readonly Process bash;

    public ManualShell(string folder, IReadOnlyDictionary<string, string> environment)
    {
        var start = new ProcessStartInfo("bash", ["-o", "pipefail"])
        {
            WorkingDirectory = folder,
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
        };
        foreach (KeyValuePair<string, string> variable in environment)
        {
            start.Environment[variable.Key] = variable.Value;
        }

        bash = Process.Start(start)!;
        bash.OutputDataReceived += (_, line) => printed.Enqueue(line.Data ?? "");
        bash.BeginOutputReadLine();
        bash.StandardInput.WriteLine("exec 2>&1");
    }

    private string Printed => string.Join('\n', printed);

    /// <summary>Runs a command to its end, or one that ends in an ampersand until it says that it is ready.</summary>
    /// <returns>The exit code, with both streams as the output.</returns>
    public async Task<Outcome> RunAsync(string command)
    {
        printed.Clear();

        // Standard input is closed to the command, which would otherwise swallow the lines that follow it.
        await bash.StandardInput.WriteLineAsync($"{{ {command}\n}} </dev/null; echo {ExitCodeLabel}$?");
        await WaitForAsync(ExitCode(), $"'{command}' ends");
        if (command.EndsWith('&'))
        {
            await WaitForAsync(ReadyOrError(), $"'{command}' is ready");
            Assert.False(Printed.Contains("error:", StringComparison.Ordinal), $"{command}\n{Printed}");
        }

        int code = int.Parse(ExitCode().Match(Printed).Groups["code"].Value, provider: null);
        return new Outcome(code, ExitCode().Replace(Printed, ""), Errors: "");
    }

    /// <summary>Stops the jobs that the commands left running, and then the shell.</summary>
    public async ValueTask DisposeAsync()
    {
        try
        {
            if (!bash.HasExited)
            {
                await bash.StandardInput.WriteLineAsync("jobs -p | xargs --no-run-if-empty kill; wait; exit");
                await Wait.UntilAsync(() => bash.HasExited, "the shell's jobs have stopped");
            }
        }
        finally
        {
            bash.Kill(entireProcessTree: true);
            bash.Dispose();
        }
    }

    private async Task WaitForAsync(Regex expected, string what)
    {
        await Wait.UntilAsync(() => expected.IsMatch(Printed) || bash.HasExited, () => $"{what}:\n{Printed}");
        Assert.False(bash.HasExited, $"The shell ended before {what}:\n{Printed}");
    }

    [GeneratedRegex(ExitCodeLabel + @"(?<code>\d+)")]
    private static partial Regex ExitCode();

    [GeneratedRegex("READY|Ready at|error:")]
    private static partial Regex ReadyOrError();
}
