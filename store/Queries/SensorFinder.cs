using System.Data.Common;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>Turns one request's names and globs into the names of known sensors.</summary>
internal sealed class SensorFinder(ReadSession session)
{
    private const int MaxComparedLength = 200;

    private readonly List<string> found = [];
    private readonly HashSet<string> seen = [];
    private long nameCharacters;
    private int globs;
    private bool hasNotedBackslashes;

    public static bool IsKnownName(IReadableStore store, string pattern) =>
        !new Glob(pattern).HasWildcards && store.Knows(pattern);

    /// <summary>Gives each sensor once, in the order of the patterns, and by name within one pattern.</summary>
    /// <exception cref="RefusedException">A pattern matches nothing, or together they match too much.</exception>
    public async Task<List<string>> FindAsync(IReadOnlyList<string> patterns, CancellationToken cancel)
    {
        foreach (string pattern in patterns.Distinct())
        {
            if (IsKnownName(session.Store, pattern))
            {
                Add(pattern);
            }
            else
            {
                await MatchAsync(pattern, maxNames: QueryLimits.Sensors + 1, cancel);
            }
        }

        return found;
    }

    /// <summary>Reads the one pattern that a list may be given, in the way in which it matches something.</summary>
    public async Task<Glob> ReadSingleGlobAsync(QueryParameters parameters, CancellationToken cancel) =>
        parameters.All("sensor") switch
        {
            [] or ["*"] => new Glob("*"),
            [var pattern] => await MatchAsync(pattern, maxNames: 1, cancel),
            var several => throw new InputException(
                $"A list takes one name or glob, and is given {Printable.List(several)}.",
                "Give one. Put a glob in quotes, so that the shell leaves it alone."
            ),
        };

    private void Add(string name)
    {
        if (!seen.Add(name))
        {
            return;
        }

        found.Add(name);
        nameCharacters += name.Length;
        if (found.Count > QueryLimits.Sensors || nameCharacters > QueryLimits.NameCharacters)
        {
            throw TooMany(
                $"{QueryLimits.Sensors} sensors, whose names may have {QueryLimits.NameCharacters} characters together"
            );
        }
    }

    private async Task<Glob> MatchAsync(string pattern, int maxNames, CancellationToken cancel)
    {
        globs++;
        if (globs > QueryLimits.Globs)
        {
            throw TooMany($"{QueryLimits.Globs} globs");
        }

        var exact = new Glob(pattern);
        if (await AddMatchesAsync(exact, maxNames, cancel) is not null)
        {
            return exact;
        }

        var lenient = new Glob(pattern, IgnoresBackslashes: true);
        string example = await AddMatchesAsync(lenient, maxNames, cancel) ?? throw await NotFoundAsync(pattern, cancel);
        if (!hasNotedBackslashes)
        {
            hasNotedBackslashes = true;
            session.Notes.Add(
                $"{Printable.Quote(pattern)} matches only when backslashes in names are left out, "
                    + $"as in {Printable.Quote(example)}."
            );
        }

        return lenient;
    }

    /// <returns>The first match, or null if there is none.</returns>
    private async Task<string?> AddMatchesAsync(Glob glob, int maxNames, CancellationToken cancel)
    {
        Statement names = SqlText.Matching(glob, "name", matches =>
            $"SELECT DISTINCT name FROM sensor_names WHERE {matches} ORDER BY name LIMIT {maxNames}"
        );
        string? first = null;
        await using DbDataReader rows = await session.ClickHouse.OpenAsync(names, cancel);
        while (await rows.ReadAsync(cancel))
        {
            string name = rows.GetString(0);
            first ??= name;
            Add(name);
        }

        return first;
    }

    private async Task<RefusedException> NotFoundAsync(string pattern, CancellationToken cancel)
    {
        // A name that holds what was typed comes first, because its tags or its path are easily left out.
        var nearest = new Statement(
            $$"""
            SELECT DISTINCT name FROM sensor_names
            ORDER BY positionCaseInsensitive(name, {typed:String}) = 0,
                editDistance(lower(left(name, {{MaxComparedLength}})), lower({typed:String})), name
            LIMIT 3
            """,
            ("typed", string.Concat(pattern.Trim('*').EnumerateRunes().Take(MaxComparedLength)))
        );
        List<string> names = await session.ClickHouse.RowsAsync(
            nearest,
            row => Printable.Quote(row.GetString(0)),
            cancel
        );
        string problem = string.Join(' ', [$"No sensor matches {Printable.Quote(pattern)}.", .. session.Notes]);
        if (names.Count == 0)
        {
            return new RefusedException(
                Refusal.NotFound,
                problem,
                "The store has no sensors yet. Write or import some samples first."
            );
        }

        return new RefusedException(
            Refusal.NotFound,
            problem,
            $"The nearest names are {string.Join(", ", names)}. 'scits sensors' lists all."
        );
    }

    private static RefusedException TooMany(string limit) =>
        new(Refusal.TooLarge, $"One request may name at most {limit}.", "Ask for the sensors in several parts.");
}
