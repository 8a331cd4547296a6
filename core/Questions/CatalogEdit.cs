using SciTS.Core.Recording;

namespace SciTS.Core.Questions;

/// <summary>A request to set and clear the same properties of some sensors.</summary>
/// <param name="Properties">Its name is left empty.</param>
/// <param name="Creates">Whether the patterns are names that need not be known yet.</param>
public sealed record CatalogEdit(IReadOnlyList<string> Patterns, SensorChange Properties, bool Creates)
{
    private const string TagPrefix = "tag.";

    private static readonly string[] PropertyNames = ["unit", "description", "min", "max", "period"];

    public static CatalogEdit Read(QueryParameters parameters)
    {
        parameters.RefuseAllBut(["sensor", .. PropertyNames, "tag", HeldTag.Key, "clear", "create"]);
        var properties = new SensorChange("")
        {
            Unit = (string?)parameters.One("unit")?.Content,
            Description = (string?)parameters.One("description")?.Content,
            Min = parameters.One("min")?.Number(),
            Max = parameters.One("max")?.Number(),
            Period = parameters.One("period")?.Duration(),
            Tags = ReadTags(parameters),
        };
        foreach (string name in parameters.All("clear").Distinct())
        {
            properties = Clear(properties, name, parameters);
        }

        bool creates = parameters.One("create")?.Boolean() ?? false;
        var edit = new CatalogEdit(parameters.All("sensor"), properties, creates);
        edit.Validate(parameters);
        return edit;
    }

    /// <summary>Makes the change one delivery, so that it is made for all of these sensors or for none.</summary>
    public Delivery ToDelivery(IReadOnlyList<string> sensors)
    {
        long charactersEach =
            (Properties.Unit + Properties.Description).Length
            + Properties.Tags.Sum(tag => tag.Key.Length + tag.Value.Length);
        if (charactersEach * sensors.Count > WriteLimits.BodyBytes)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"For {sensors.Count} sensors, these properties have more than {WriteLimits.BodyBytes} characters.",
                "Set them for fewer sensors at a time."
            );
        }

        var delivery = new Delivery();
        delivery.Catalog.AddRange(sensors.Select(name => Properties with { Name = name }));
        return delivery;
    }

    private static Dictionary<string, string> ReadTags(QueryParameters parameters)
    {
        Dictionary<string, string> tags = [];
        foreach (string tag in parameters.All("tag"))
        {
            if (tag.Split('=', 2) is not [{ Length: > 0 } key, var value])
            {
                throw new InputException(
                    $"{parameters.Quote("tag")} cannot be {Printable.Quote(tag)}.",
                    "Write it as KEY=VALUE."
                );
            }

            tags[key] = value;
        }

        if (parameters.One(HeldTag.Key)?.Boolean() is { } isHeld && !tags.TryAdd(HeldTag.Key, HeldTag.ValueOf(isHeld)))
        {
            throw new InputException(
                $"The kind is given twice, because it is kept in the tag '{HeldTag.Key}'.",
                "Leave that tag out."
            );
        }

        return tags;
    }

    private static SensorChange Clear(SensorChange properties, string name, QueryParameters parameters)
    {
        if (name.StartsWith(TagPrefix, StringComparison.Ordinal) && name.Length > TagPrefix.Length)
        {
            var tags = new Dictionary<string, string>(properties.Tags);
            if (!tags.TryAdd(name[TagPrefix.Length..], ""))
            {
                throw BothSetAndCleared(name);
            }

            return properties with
            {
                Tags = tags,
            };
        }

        SensorChange cleared = name switch
        {
            "unit" => properties with { Unit = "" },
            "description" => properties with { Description = "" },
            "min" => properties with { Min = double.NaN },
            "max" => properties with { Max = double.NaN },
            "period" => properties with { Period = TimeSpan.Zero },
            _ => throw new InputException(
                $"{Printable.Quote(name)} is no property.",
                Spelling.Suggest(name, [.. PropertyNames, $"{TagPrefix}KEY"])
            ),
        };
        if (parameters.Has(name))
        {
            throw BothSetAndCleared(name);
        }

        return cleared;
    }

    private static InputException BothSetAndCleared(string name) =>
        new($"{Printable.Quote(name)} is both set and cleared.", "Do one of the two.");

    private void Validate(QueryParameters parameters)
    {
        if (Patterns.Count == 0 || Patterns.Contains(""))
        {
            throw new InputException("No sensor is named.", "Give a name or a glob. 'scits sensors' lists them.");
        }

        if (Creates && Patterns.FirstOrDefault(pattern => new Glob(pattern).HasWildcards) is { } glob)
        {
            throw new InputException(
                $"{Printable.Quote(glob)} is a glob, and cannot be created.",
                $"Give whole names, or leave {parameters.Quote("create")} out."
            );
        }

        parameters.RefuseMinAboveMax(Properties.Min, Properties.Max);
        if (!Creates && !Properties.HasProperties)
        {
            IEnumerable<string> names = PropertyNames.Concat(["tag", HeldTag.Key, "clear"]).Select(parameters.Quote);
            throw new InputException("No property is given.", $"Give some of {string.Join(", ", names)}.");
        }
    }
}
