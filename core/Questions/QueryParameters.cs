using NodaTime;
using SciTS.Core.Settings;

namespace SciTS.Core.Questions;

/// <summary>A request's named values as they were typed: on the command line, in a URL or in a JSON body.</summary>
/// <param name="prefix">
/// What stands before a name where the user typed it, so that errors spell it the same way.
/// </param>
public sealed class QueryParameters(string prefix = "")
{
    private static readonly string[] CommonNames = ["format", "fresh"];

    private readonly Dictionary<string, List<string>> values = [];

    public IReadOnlyDictionary<string, List<string>> Values => values;

    /// <summary>Whether to wait for acknowledged samples that are still in the spool.</summary>
    public bool Fresh => One("fresh")?.Boolean() ?? true;

    /// <summary>The zone of the times that state none, or null for UTC.</summary>
    public DateTimeZone? Zone => One("timezone") is { } name ? Zones.Named(name.Text()) : null;

    public void Add(string name, string value)
    {
        values.TryAdd(name, []);
        values[name].Add(value);
    }

    public bool Has(string name) => values.ContainsKey(name);

    public IReadOnlyList<string> All(string name) => values.GetValueOrDefault(name) ?? [];

    /// <returns>Null if the parameter is not given.</returns>
    public Setting? One(string name) =>
        All(name) switch
        {
            [] => null,
            [var text] => Setting.Typed(prefix + name, text),
            _ => throw new InputException($"{Quote(name)} is given more than once.", "Give it once."),
        };

    /// <summary>Gives the values of a parameter that may be repeated, or have commas between its values.</summary>
    public IEnumerable<Setting> Listed(string name) =>
        All(name).SelectMany(text => text.Split(',')).Select(text => Setting.Typed(prefix + name, text));

    /// <summary>Spells a parameter's name for a message.</summary>
    public string Quote(string name) => $"'{prefix}{name}'";

    /// <summary>A mistyped name would otherwise give the answer to another question.</summary>
    public void RefuseAllBut(params string[] known)
    {
        string[] valid = [.. known, .. CommonNames];
        if (values.Keys.Except(valid).FirstOrDefault() is { } unknown)
        {
            throw new InputException(
                $"{Printable.Quote(unknown)} is not a known parameter.",
                Spelling.Suggest(unknown, valid)
            );
        }
    }

    /// <summary>Refuses a normal range whose ends are the wrong way round.</summary>
    public void RefuseMinAboveMax(double? min, double? max)
    {
        if (min > max)
        {
            throw new InputException(
                $"{Quote("min")} is above {Quote("max")}.",
                "Swap them: they are the ends of the normal range."
            );
        }
    }
}
