using System.Collections.Concurrent;
using System.Diagnostics;
using SciTS.Services.Processes;

namespace SciTS.TestSupport;

public sealed record Outcome(int Code, string Output, string Errors)
{
    public Outcome Expect(int code)
    {
        Assert.True(Code == code, $"Exit code {Code}, not {code}:\n{Output}\n{Errors}");
        Assert.DoesNotContain("   at ", Errors);
        return this;
    }
}

/// <summary>The real launcher in a process of its own.</summary>
public sealed class CliProcess : IDisposable
{
    private readonly Process process;
    private readonly ProcessId? started;
    private readonly Task reading;
    private readonly ConcurrentQueue<string> output = [];
    private readonly ConcurrentQueue<string> errors = [];

    public CliProcess(TempFolder folder, string[] arguments, params (string Name, string Value)[] environment)
    {
        // A shell that started the tests in the background has told them to ignore Ctrl-C.
        var start = new ProcessStartInfo("env", ["--default-signal=INT", Repository.PathOf("scits"), .. arguments])
        {
            WorkingDirectory = folder.Path,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            Environment = { ["XDG_DATA_HOME"] = folder["data"] },
        };
        foreach ((string Name, string Value) variable in environment)
        {
            start.Environment[variable.Name] = variable.Value;
        }

        process = Process.Start(start)!;
        started = ProcessId.Find(process.Id);
        process.ErrorDataReceived += (_, line) => errors.Enqueue(line.Data ?? "");
        process.BeginErrorReadLine();
        reading = ReadOutputAsync();
    }

    /// <summary>What it has written to standard error so far.</summary>
    public string Errors => string.Join('\n', errors);

    /// <summary>And to standard output.</summary>
    public string Output => string.Concat(output);

    public bool HasEnded => process.HasExited;

    internal ProcessId Id => started!.Value;

    public static async Task<Outcome> RunAsync(TempFolder folder, params string[] arguments)
    {
        using var cli = new CliProcess(folder, arguments);
        return await cli.EndAsync();
    }

    public Task SaysAsync(string text) =>
        Wait.UntilAsync(() => errors.Any(line => line.Contains(text, StringComparison.Ordinal)), $"'{text}' is said");

    public async Task<Outcome> EndAsync()
    {
        await process.WaitForExitAsync();
        await reading;
        return new Outcome(process.ExitCode, Output, Errors);
    }

    /// <summary>Does nothing once it has ended.</summary>
    internal void Send(Signal signal) => started?.Send(signal);

    public void Dispose()
    {
        process.Kill();
        process.WaitForExit();
        process.Dispose();
    }

    private async Task ReadOutputAsync()
    {
        StreamReader reader = process.StandardOutput;
        char[] piece = new char[1 << 16];
        while (await reader.ReadAsync(piece) is > 0 and var length)
        {
            output.Enqueue(new string(piece, 0, length));
        }
    }
}
