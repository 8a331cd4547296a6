using System.Diagnostics;

namespace SciTS.Tests.Support;

/// <summary>A program other than scits.</summary>
public static class Tool
{
    public static Task<Outcome> RunAsRootAsync(string program, string[] arguments) =>
        Environment.IsPrivilegedProcess ? RunAsync(program, arguments) : RunAsync("sudo", ["--non-interactive", program, .. arguments]);

    public static async Task<Outcome> RunAsync(string program, string[] arguments, params (string Name, string Value)[] environment)
    {
        var start = new ProcessStartInfo(program, arguments) { RedirectStandardOutput = true, RedirectStandardError = true };
        Array.ForEach(environment, variable => start.Environment[variable.Name] = variable.Value);
        using Process process = Process.Start(start)!;
        (Task<string> output, Task<string> errors) = (process.StandardOutput.ReadToEndAsync(), process.StandardError.ReadToEndAsync());
        await process.WaitForExitAsync();
        return new Outcome(process.ExitCode, await output, await errors);
    }
}
