using System.Globalization;
using System.Runtime.InteropServices;

namespace SciTS.Services.Processes;

/// <summary>Linux's signal numbers, the same on x86-64 and arm64.</summary>
public enum Signal
{
    Interrupt = 2,
    Quit = 3,
    Kill = 9,
    Terminate = 15,
    Continue = 18,
    Stop = 19,
}

/// <summary>One process. The boot and the start time tell it from a later process with the same number.</summary>
public readonly partial record struct ProcessId(int Number, long StartTicks, string Boot)
{
    private static readonly string ThisBoot = File.ReadAllText("/proc/sys/kernel/random/boot_id").Trim();

    /// <returns>Null if it has ended.</returns>
    public static ProcessId? Find(int number) => ReadStat(number)?.Id;

    public bool IsRunning() => Find(Number) == this;

    public void Send(Signal signal)
    {
        if (IsRunning())
        {
            _ = Kill(Number, (int)signal);
        }
    }

    /// <summary>This process and its descendants, parents first.</summary>
    public List<ProcessId> Tree()
    {
        if (!IsRunning())
        {
            return [];
        }

        ILookup<int, ProcessId> children = ReadAllStats().ToLookup(stat => stat.Parent, stat => stat.Id);
        List<ProcessId> tree = [this];
        for (int visited = 0; visited < tree.Count; visited++)
        {
            tree.AddRange(children[tree[visited].Number]);
        }

        return tree;
    }

    private static IEnumerable<Stat> ReadAllStats()
    {
        foreach (string folder in Directory.EnumerateDirectories("/proc"))
        {
            if (int.TryParse(Path.GetFileName(folder), out int number) && ReadStat(number) is { } stat)
            {
                yield return stat;
            }
        }
    }

    private static Stat? ReadStat(int number)
    {
        string line;
        try
        {
            line = File.ReadAllText($"/proc/{number}/stat");
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            return null;
        }

        // The name, in brackets, may itself hold spaces and brackets. See proc_pid_stat(5) for the fields after it.
        string[] fields = line[(line.LastIndexOf(')') + 2)..].Split(' ');
        string state = fields[0];
        string parent = fields[1];
        string threads = fields[17];
        string start = fields[19];

        // A process shows as a zombie as soon as its first thread ends, but holds its files and ports until the last
        // does.
        if (state is "Z" or "X" && threads is "0" or "1")
        {
            return null;
        }

        return new Stat(
            new ProcessId(number, long.Parse(start, CultureInfo.InvariantCulture), ThisBoot),
            int.Parse(parent, CultureInfo.InvariantCulture)
        );
    }

    [LibraryImport("libc", EntryPoint = "kill")]
    private static partial int Kill(int pid, int signal);

    private sealed record Stat(ProcessId Id, int Parent);
}
