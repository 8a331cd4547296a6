using SciTS.Core.Servers;
using SciTS.Services.Processes;

namespace SciTS.TestSupport;

/// <summary>
/// Sends signals and waits for their effect. Until every thread has stopped or ended, a server may still answer.
/// </summary>
public static class Signals
{
    private static readonly TimeSpan Limit = TimeSpan.FromMinutes(1);

    /// <summary>Returns when every thread of the process is stopped or gone.</summary>
    public static void Stop(ProcessId process)
    {
        process.Send(Signal.Stop);
        Assert.True(SpinWait.SpinUntil(() => IsStoppedOrGone(process), Limit), $"{process.Number} did not stop.");
    }

    /// <summary>Returns when the process has ended.</summary>
    public static void Kill(ProcessId process)
    {
        process.Send(Signal.Kill);
        Assert.True(SpinWait.SpinUntil(() => !process.IsRunning(), Limit), $"{process.Number} did not end.");
    }

    /// <returns>All processes of the server, which are now stopped.</returns>
    public static List<ProcessId> Stop(IManagedServer server)
    {
        // A process may fork just before it stops, so the tree is read again until it shows no new one.
        List<ProcessId> stopped = [];
        while (true)
        {
            List<ProcessId> found = [.. server.ProcessIds().Select(ProcessId.Find).OfType<ProcessId>().Except(stopped)];
            if (found.Count == 0)
            {
                return stopped;
            }

            found.ForEach(Stop);
            stopped.AddRange(found);
        }
    }

    /// <returns>All processes of the server, which have now ended.</returns>
    public static List<ProcessId> Kill(IManagedServer server)
    {
        // They are stopped first, so that none replaces another or leaves the tree as an orphan.
        List<ProcessId> processes = Stop(server);
        processes.ForEach(Kill);
        return processes;
    }

    public static void Continue(IEnumerable<ProcessId> processes)
    {
        foreach (ProcessId process in processes)
        {
            process.Send(Signal.Continue);
        }
    }

    private static bool IsStoppedOrGone(ProcessId process)
    {
        try
        {
            // In a stat file, the state follows the name, which is in brackets.
            return Directory
                .GetDirectories($"/proc/{process.Number}/task")
                .Select(thread => File.ReadAllText($"{thread}/stat"))
                .All(stat => stat[stat.LastIndexOf(')') + 2] is 'T' or 'Z' or 'X');
        }
        catch (IOException)
        {
            return !process.IsRunning();
        }
    }
}
