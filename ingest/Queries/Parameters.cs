using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Ingest.Queries;

/// <summary>A request's named values as they were typed, on the command line, in a URL or in a JSON body.</summary>
/// <param name="prefix">
/// What stands before a name where the user typed it, so that errors spell it the same way.
/// </param>
public sealed class Parameters(string prefix = "")
{
    private static readonly string[] OfEveryRequest = ["format", "fresh"];

    internal Dictionary<string, List<string>> Values { get; } = [];

    internal bool Fresh => One("fresh")?.Flag() ?? true;

    public void Add(string name, string value)
    {
        Values.TryAdd(name, []);
        Values[name].Add(value);
    }

    internal IReadOnlyList<string> All(string name) => Values.GetValueOrDefault(name) ?? [];

    internal Setting? One(string name) =>
        All(name) switch
        {
            [] => null,
            [var text] => new Setting(File: "", Line: 0, prefix + name, text),
            _ => throw new InputException($"{Spell(name)} is given more than once.", "Give it once."),
        };

    internal string Spell(string name) => $"'{prefix}{name}'";

    /// <summary>A mistyped name would otherwise give the answer to another question.</summary>
    internal void RefuseAllBut(params string[] known)
    {
        string[] valid = [.. known, .. OfEveryRequest];
        if (Values.Keys.FirstOrDefault(name => !valid.Contains(name)) is { } stray)
        {
            throw new InputException(
                $"{Printable.Quote(stray)} is not a known parameter.",
                Spelling.Suggest(stray, valid)
            );
        }
    }
}
