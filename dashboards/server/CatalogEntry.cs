using SciTS.Core;

namespace SciTS.Dashboards;

/// <summary>A row of the engine's list of sensors.</summary>
internal sealed record CatalogEntry(
    string Name,
    string Unit,
    string Description,
    IDictionary<string, string> Tags,
    Limits Limits,
    bool IsHeld
)
{
    public static CatalogEntry Of(object?[] row) =>
        new(
            (string)row[0]!,
            (string)row[1]!,
            (string)row[2]!,
            (IDictionary<string, string>)row[3]!,
            new Limits((double?)row[4], (double?)row[5], (double?)row[6]),
            (string?)row[7] == "held"
        );

    public string Tag(string key) => Tags.TryGetValue(key, out string? value) ? value : "";
}

/// <summary>What a sensor is held against.</summary>
/// <param name="Period">In seconds.</param>
internal readonly record struct Limits(double? Min, double? Max, double? Period)
{
    public bool HasRange => Min is not null || Max is not null;

    /// <summary>What is wrong with a sensor's newest sample, as in the view <c>sensor_states</c>.</summary>
    public string StateOf(Reading? newest, long nowMs)
    {
        if (Period is { } period && !(nowMs - newest?.TimeMs <= 1000 * ((3 * period) + 15)))
        {
            return "stale";
        }

        if (newest is not { } sample)
        {
            return "empty";
        }

        if (sample.Status >= Status.Bad || (double.IsNaN(sample.Number) && HasRange))
        {
            return "bad";
        }

        return Breach(sample.Number) ?? (Status.IsGood(sample.Status) ? "ok" : "uncertain");
    }

    /// <returns>low, high, or null within the limits.</returns>
    public string? Breach(double? value)
    {
        if (value < Min)
        {
            return "low";
        }

        return value > Max ? "high" : null;
    }
}
