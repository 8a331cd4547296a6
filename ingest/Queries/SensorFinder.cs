using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Queries;

/// <summary>Turns one request's names and globs into the names of known sensors.</summary>
internal sealed class SensorFinder(IReadableStore store, ClickHouseSession session, ICollection<string> notes)
{
    private const int ComparedCharacters = 200;

    private int globs;
    private bool toldOfBackslashes;

    public static bool IsKnownName(IReadableStore store, string pattern) =>
        !new Glob(pattern).HasWildcards && store.Knows(pattern);

    /// <summary>Each sensor once, in the order of the patterns, and by name within one.</summary>
    /// <exception cref="RefusedException">A pattern matches nothing, or they match too much.</exception>
    public async Task<List<string>> FindAsync(IReadOnlyList<string> patterns, CancellationToken cancel)
    {
        List<string> found = [];
        HashSet<string> seen = [];
        long characters = 0;
        void Add(string name)
        {
            if (!seen.Add(name))
            {
                return;
            }

            found.Add(name);
            characters += name.Length;
            if (found.Count > QueryLimits.Sensors || characters > QueryLimits.NameCharacters)
            {
                throw TooMany(
                    $"{QueryLimits.Sensors} sensors, "
                        + $"whose names may have {QueryLimits.NameCharacters} characters together"
                );
            }
        }

        foreach (string pattern in patterns.Distinct())
        {
            if (IsKnownName(store, pattern))
            {
                Add(pattern);
            }
            else
            {
                await MatchAsync(pattern, QueryLimits.Sensors + 1, Add, cancel);
            }
        }

        return found;
    }

    /// <summary>The way of reading a pattern in which it matches something.</summary>
    public Task<Glob> ReadAsync(string pattern, CancellationToken cancel) =>
        MatchAsync(pattern, most: 1, _ => { }, cancel);

    private async Task<Glob> MatchAsync(string pattern, int most, Action<string> onName, CancellationToken cancel)
    {
        if (++globs > QueryLimits.Globs)
        {
            throw TooMany($"{QueryLimits.Globs} globs");
        }

        foreach (Glob glob in (Glob[])[new(pattern), new(pattern, IgnoresBackslashes: true)])
        {
            string? first = null;
            await session.ReadAsync(
                glob.In("name", matches =>
                    $"SELECT DISTINCT name FROM sensor_names WHERE {matches} ORDER BY name LIMIT {most}"
                ),
                row =>
                {
                    first ??= row.GetString(0);
                    onName(row.GetString(0));
                },
                cancel
            );
            if (first is null)
            {
                continue;
            }

            if (glob.IgnoresBackslashes && !toldOfBackslashes)
            {
                notes.Add(
                    $"{Printable.Quote(pattern)} matches only when backslashes in names are left out, "
                        + $"as in {Printable.Quote(first)}."
                );
                toldOfBackslashes = true;
            }

            return glob;
        }

        throw await NotFoundAsync(pattern, cancel);
    }

    private async Task<RefusedException> NotFoundAsync(string pattern, CancellationToken cancel)
    {
        // A name that holds what was typed comes first, because its tags or its path are easily left out.
        var nearest = new Statement(
            $$"""
            SELECT DISTINCT name FROM sensor_names
            ORDER BY positionCaseInsensitive(name, {typed:String}) = 0,
                editDistance(lower(left(name, {{ComparedCharacters}})), lower({typed:String})), name
            LIMIT 3
            """,
            ("typed", string.Concat(pattern.Trim('*').EnumerateRunes().Take(ComparedCharacters)))
        );
        List<string> names = await session.RowsAsync(nearest, row => Printable.Quote(row.GetString(0)), cancel);
        return new RefusedException(
            Refusal.NotFound,
            string.Join(' ', [$"No sensor matches {Printable.Quote(pattern)}.", .. notes]),
            names.Count > 0
                ? $"The nearest names are {string.Join(", ", names)}. 'scits sensors' lists all."
                : "The store has no sensors yet. Write or import some samples first."
        );
    }

    private static RefusedException TooMany(string limit) =>
        new(Refusal.TooLarge, $"One request may name at most {limit}.", "Ask for the sensors in several parts.");
}
