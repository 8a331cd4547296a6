using Fastenshtein;

namespace SciTS.Core;

/// <summary>Helps a user who mistyped a name.</summary>
public static class Spelling
{
    private const int MaxComparedLength = 200;

    public static string Nearest(string typed, IEnumerable<string> valid) => valid.MinBy(DistanceFrom(typed)) ?? "";

    /// <summary>Gives a function that counts the edits from what was typed to a name, whatever their case.</summary>
    public static Func<string, int> DistanceFrom(string typed)
    {
        static string Compared(string text) => text[..Math.Min(text.Length, MaxComparedLength)].ToUpperInvariant();

        var measure = new Levenshtein(Compared(typed));
        return name => measure.DistanceFrom(Compared(name));
    }

    /// <summary>A remedy that names the nearest valid name, and then all of them.</summary>
    public static string Suggest(string typed, IReadOnlyCollection<string> valid) =>
        $"Did you mean '{Nearest(typed, valid)}'? Valid here: {string.Join(", ", valid)}.";
}
