using System.Collections.Concurrent;
using SciTS.Core;

namespace SciTS.SystemTests.Soak;

/// <summary>
/// Tells what the soak does, and ends a failed one with its cause in a few lines, since CI shows only the last ones.
/// </summary>
internal sealed class Chronicle
{
    private const int MaxLineLength = 400;

    private readonly ConcurrentQueue<string> faults = [];
    private readonly ConcurrentQueue<string> causes = [];

    public bool HasFailed => !causes.IsEmpty;

    public string LastState { get; set; } = "The site did not start.";

    public void Inject(string fault, double progress)
    {
        DateTime now = DateTime.UtcNow;
        Console.Error.WriteLine($"{now:s}Z {progress, 4:P0} {fault}");
        faults.Enqueue($"{now:HH:mm:ss} {fault}");
    }

    public void Fail(string cause) => causes.Enqueue(cause);

    /// <summary>The logs are whole only once the site has been disposed.</summary>
    public void TellCause()
    {
        Tell("last faults", string.Join("; ", faults.TakeLast(5)));
        TellTail("clickhouse.log", lines: 1, containing: "<Error>");
        TellTail("store.log", lines: 3, containing: "SciTS.");
        Tell("state", LastState);
        foreach (string cause in causes.Take(2))
        {
            Tell("CAUSE", cause);
        }
    }

    private static void TellTail(string log, int lines, string containing)
    {
        string path = Path.Combine(SoakRun.Logs, log);
        IEnumerable<string> all = File.Exists(path) ? File.ReadLines(path) : [];
        foreach (string line in all.Where(line => line.Contains(containing, StringComparison.Ordinal)).TakeLast(lines))
        {
            Tell(log, line);
        }
    }

    private static void Tell(string label, string text) =>
        Console.Error.WriteLine($"{label}: {Printable.Shorten(text.ReplaceLineEndings(" "), MaxLineLength)}");
}
