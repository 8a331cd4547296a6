using Fastenshtein;

namespace SciTS.Core;

/// <summary>Helps a user who mistyped a name.</summary>
public static class Spelling
{
    private const int MaxComparedLength = 200;

    public static string Nearest(string typed, IEnumerable<string> valid)
    {
        var measure = new Levenshtein(typed[..Math.Min(typed.Length, MaxComparedLength)].ToUpperInvariant());
        return valid.MinBy(name => measure.DistanceFrom(name.ToUpperInvariant())) ?? "";
    }

    /// <summary>A remedy that names the nearest valid name, and then all of them.</summary>
    public static string Suggest(string typed, IReadOnlyCollection<string> valid) =>
        $"Did you mean '{Nearest(typed, valid)}'? Valid here: {string.Join(", ", valid)}.";
}
