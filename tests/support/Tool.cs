using System.Diagnostics;

namespace SciTS.TestSupport;

/// <summary>A program other than scits.</summary>
public static class Tool
{
    public static Task<Outcome> RunAsRootAsync(string program, string[] arguments)
    {
        if (Environment.IsPrivilegedProcess)
        {
            return RunAsync(program, arguments);
        }

        return RunAsync("sudo", ["--non-interactive", program, .. arguments]);
    }

    public static async Task<Outcome> RunAsync(
        string program,
        string[] arguments,
        params (string Name, string Value)[] environment
    )
    {
        var start = new ProcessStartInfo(program, arguments)
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        foreach ((string Name, string Value) variable in environment)
        {
            start.Environment[variable.Name] = variable.Value;
        }

        using Process process = Process.Start(start)!;
        Task<string> output = process.StandardOutput.ReadToEndAsync();
        Task<string> errors = process.StandardError.ReadToEndAsync();
        await process.WaitForExitAsync();
        return new Outcome(process.ExitCode, await output, await errors);
    }
}
