using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Settings;

namespace SciTS.Ingest.Queries;

/// <summary>Sets and clears the same properties of some sensors.</summary>
/// <param name="Properties">Its name is left empty.</param>
/// <param name="Creates">The patterns are names, which need not be known yet.</param>
internal sealed record CatalogEdit(IReadOnlyList<string> Patterns, SensorChange Properties, bool Creates)
{
    private const string TagPrefix = "tag.";

    private static readonly string[] Names = ["unit", "description", "min", "max", "period"];

    public static CatalogEdit Read(Parameters given)
    {
        given.RefuseAllBut(["sensor", .. Names, "tag", "clear", "create"]);
        IReadOnlyList<string> cleared = given.All("clear");
        Dictionary<string, string> tags = TagsOf(given);
        foreach (string property in cleared.Distinct())
        {
            bool isTag = property.StartsWith(TagPrefix, StringComparison.Ordinal) && property.Length > TagPrefix.Length;
            if (!isTag && !Names.Contains(property))
            {
                throw new InputException(
                    $"{Printable.Quote(property)} is no property.",
                    Spelling.Suggest(property, [.. Names, $"{TagPrefix}KEY"])
                );
            }

            if (isTag ? !tags.TryAdd(property[TagPrefix.Length..], "") : given.All(property).Count > 0)
            {
                throw new InputException($"{Printable.Quote(property)} is both set and cleared.", "Do one of the two.");
            }
        }

        T? Property<T>(string name, Func<Setting, T> read, T none)
        {
            if (given.One(name) is { } setting)
            {
                return read(setting);
            }

            if (!cleared.Contains(name))
            {
                return default;
            }

            return none;
        }
        var properties = new SensorChange("")
        {
            Unit = Property("unit", setting => (string)setting.Content, ""),
            Description = Property("description", setting => (string)setting.Content, ""),
            Min = Property<double?>("min", setting => setting.Number(), double.NaN),
            Max = Property<double?>("max", setting => setting.Number(), double.NaN),
            Period = Property<TimeSpan?>("period", setting => setting.Duration(), TimeSpan.Zero),
            Tags = tags,
        };
        var edit = new CatalogEdit(given.All("sensor"), properties, given.One("create")?.Flag() ?? false);
        edit.Check(given);
        return edit;
    }

    /// <returns>The number of sensors. The change is one delivery, so it is made for all of them or for none.</returns>
    public async Task<int> ApplyAsync(
        IReadableStore store,
        Func<Task<Reading>> open,
        ISampleSink sink,
        CancellationToken cancel
    )
    {
        // Only a search needs ClickHouse, so plain names can be changed while it is away.
        List<string> names =
            Creates || Patterns.All(pattern => SensorFinder.IsKnownName(store, pattern))
                ? [.. Patterns.Distinct()]
                : await (await open()).Sensors.FindAsync(Patterns, cancel);
        long each =
            (Properties.Unit + Properties.Description).Length
            + Properties.Tags.Sum(tag => tag.Key.Length + tag.Value.Length);
        if (each * names.Count > Limits.BodyBytes)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"For {names.Count} sensors, these properties have more than {Limits.BodyBytes} characters.",
                "Set them for fewer sensors at a time."
            );
        }

        var delivery = new Delivery();
        delivery.Catalog.AddRange(names.Select(name => Properties with { Name = name }));
        await sink.WriteAsync(delivery, cancel);
        return names.Count;
    }

    private static Dictionary<string, string> TagsOf(Parameters given)
    {
        Dictionary<string, string> tags = [];
        foreach (string tag in given.All("tag"))
        {
            (string key, string value) = tag.Split('=', 2) is [{ Length: > 0 } left, var right]
                ? (left, right)
                : throw new InputException(
                    $"{given.Spell("tag")} cannot be {Printable.Quote(tag)}.",
                    "Write it as KEY=VALUE."
                );
            tags[key] = value;
        }

        return tags;
    }

    private void Check(Parameters given)
    {
        if (Patterns.Count == 0 || Patterns.Contains(""))
        {
            throw new InputException("No sensor is named.", "Give a name or a glob. 'scits sensors' lists them.");
        }

        if (Creates && Patterns.FirstOrDefault(pattern => new Glob(pattern).HasWildcards) is { } glob)
        {
            throw new InputException(
                $"{Printable.Quote(glob)} is a glob, and cannot be created.",
                $"Give whole names, or leave {given.Spell("create")} out."
            );
        }

        if (Properties.Min > Properties.Max)
        {
            throw new InputException(
                $"{given.Spell("min")} is above {given.Spell("max")}.",
                "Swap them: they are the ends of the normal range."
            );
        }

        if (
            !Creates
            && Properties is { Unit: null, Description: null, Min: null, Max: null, Period: null, Tags.Count: 0 }
        )
        {
            throw new InputException(
                "No property is given.",
                $"Give some of {string.Join(", ", Names.Concat(["tag", "clear"]).Select(given.Spell))}."
            );
        }
    }
}
