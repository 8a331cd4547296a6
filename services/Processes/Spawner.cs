using System.Collections.Concurrent;
using System.ComponentModel;
using System.Diagnostics;
using SciTS.Core;

namespace SciTS.Services.Processes;

/// <summary>
/// Starts programs in a session of their own, so that Ctrl-C reaches only SciTS, which then stops them in order.
/// </summary>
public static class Spawner
{
    // The kernel sends the parent-death signal when the thread that forked ends, so that thread must last.
    private static readonly BlockingCollection<Action> Launches = StartLastingThread();

    /// <param name="folder">Its working directory and home.</param>
    /// <param name="log">The file that its output is appended to.</param>
    /// <param name="detached">Whether it outlives this process. If not, it ends even when this one is killed.</param>
    public static Task<Process> StartAsync(ProcessSpec command, string folder, string log, bool detached)
    {
        var start = new ProcessStartInfo("/bin/sh", ShellArguments(command, log, detached))
        {
            WorkingDirectory = folder,
        };
        start.Environment.Clear();
        start.Environment["PATH"] = "/usr/local/bin:/usr/bin:/bin";
        start.Environment["HOME"] = folder;
        start.Environment["TZ"] = "UTC";
        foreach ((string name, string value) in command.Environment)
        {
            start.Environment[name] = value;
        }

        var started = new TaskCompletionSource<Process>(TaskCreationOptions.RunContinuationsAsynchronously);
        Launches.Add(() =>
        {
            try
            {
                started.SetResult(Process.Start(start)!);
            }
            catch (Win32Exception error)
            {
                started.SetException(
                    new RunException(
                        $"{command.Program} cannot be started: {error.Message}",
                        "Check the limits on processes and memory."
                    )
                );
            }
        });
        return started.Task;
    }

    // The shell, setsid and setpriv each become the next program, so the process id stays the server's.
    private static List<string> ShellArguments(ProcessSpec command, string log, bool detached)
    {
        List<string> arguments = ["-c", "exec \"$@\" </dev/null >>\"$0\" 2>&1", log, "setsid", "setpriv"];
        if (command.RefusesRoot && Environment.IsPrivilegedProcess)
        {
            arguments.AddRange(Unprivileged.SetprivOptions());
        }

        string parentDeathSignal = detached ? "clear" : command.AbortSignal.ToString().ToUpperInvariant();
        arguments.AddRange($"--pdeathsig={parentDeathSignal}", "--", command.Program);
        arguments.AddRange(command.Arguments);
        return arguments;
    }

    private static BlockingCollection<Action> StartLastingThread()
    {
        BlockingCollection<Action> launches = [];
        var thread = new Thread(() =>
        {
            foreach (Action launch in launches.GetConsumingEnumerable())
            {
                launch();
            }
        })
        {
            IsBackground = true,
            Name = "spawner",
        };
        thread.Start();
        return launches;
    }
}
