using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Planning;

/// <summary>One target of a run.</summary>
/// <param name="Name">Its kind's name, with a number if the run has that kind twice.</param>
/// <param name="Address">Null if a server is to be started for it.</param>
internal sealed record TargetChoice(string Name, TargetKind Kind, ServerAddress? Address)
{
    public bool StartsServer => Address is null && Kind.Stores;

    /// <param name="arguments">Each is NAME or NAME=URL, or names with commas between them.</param>
    public static List<TargetChoice> From(IReadOnlyList<string> arguments, Workload workload)
    {
        List<TargetChoice> choices = [];
        foreach (string argument in Expand(arguments, workload).Distinct())
        {
            (TargetKind kind, ServerAddress? address) = Parse(argument);
            if (kind.Stores && kind.Service == workload.Target)
            {
                address ??= workload.TargetAddress;
            }

            if (kind is { Stores: true, Service: null } && address is null)
            {
                throw new InputException(
                    $"No server can be started for the target {kind.Name}.",
                    $"Name yours with --target {kind.Name}=URL."
                );
            }

            int earlier = choices.Count(choice => choice.Kind == kind);
            string name = earlier == 0 ? kind.Name : $"{kind.Name}-{earlier + 1}";
            choices.Add(new TargetChoice(name, kind, address?.WithPasswordFrom(kind.PasswordVariable)));
        }

        return choices;
    }

    private static IEnumerable<string> Expand(IReadOnlyList<string> arguments, Workload workload)
    {
        if (arguments.Count > 0)
        {
            // A comma inside a URL does not separate targets.
            return arguments.SelectMany(text => text.Contains('=') || text.Contains(':') ? [text] : text.Split(','));
        }

        if (workload.Target is { } own)
        {
            return [own];
        }

        return TargetKinds.DefaultNames;
    }

    private static (TargetKind Kind, ServerAddress? Address) Parse(string argument)
    {
        string[] parts = argument.Split('=', 2, StringSplitOptions.TrimEntries);
        if (parts[0].Contains(':') || parts[0].Contains('@'))
        {
            throw new InputException(
                "A --target has an address but no name.",
                "Write it as NAME=URL, such as clickhouse=http://USER@HOST:8123."
            );
        }

        TargetKind kind = TargetKinds.Named(parts[0]);
        if (parts.Length == 1)
        {
            return (kind, null);
        }

        if (!kind.Stores)
        {
            throw new InputException("The target 'null' takes no URL.", "Write --target null.");
        }

        return (kind, ServerAddress.Parse(parts[1], kind.Name, kind.Schemes, kind.UrlOptions));
    }
}
