using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Memory;

namespace SciTS.Store.Queries;

/// <summary>Turns one request's names and globs into the names of known sensors.</summary>
internal sealed class SensorFinder(ReadSession session)
{
    private const int Suggestions = 3;

    // A request for more is heavy, even where the memory answers it.
    private const int FewSensors = 2000;

    private bool hasNotedBackslashes;

    public static bool IsKnownName(IReadableStore store, string pattern) =>
        !new Glob(pattern).HasWildcards && store.Knows(pattern);

    /// <summary>Gives each sensor once, in the order of the patterns, and by name within one pattern.</summary>
    /// <exception cref="RefusedException">A pattern matches nothing, or together they match too much.</exception>
    public async Task<List<string>> FindAsync(IReadOnlyList<string> patterns, CancellationToken cancel)
    {
        List<string> found = [];
        HashSet<string> seen = [];
        long nameCharacters = 0;
        int globs = 0;
        foreach (string pattern in patterns.Distinct())
        {
            IEnumerable<string> names = [pattern];
            if (!IsKnownName(session.Store, pattern))
            {
                if (++globs > QueryLimits.Globs)
                {
                    throw TooMany($"{QueryLimits.Globs} globs");
                }

                (_, names) = await MatchAsync(pattern, cancel);
            }

            foreach (string name in names.Where(seen.Add))
            {
                found.Add(name);
                nameCharacters += name.Length;
            }

            if (found.Count > QueryLimits.Sensors || nameCharacters > QueryLimits.NameCharacters)
            {
                throw TooMany(
                    $"{QueryLimits.Sensors} sensors, whose names may have {QueryLimits.NameCharacters} characters together"
                );
            }
        }

        if (found.Count > FewSensors)
        {
            await session.Store.WaitForTurnAsync(cancel);
        }

        return found;
    }

    /// <summary>Reads the one pattern that a list may be given, in the way in which it matches something.</summary>
    public async Task<(Glob Glob, List<string> Names)> ReadSingleGlobAsync(
        QueryParameters parameters,
        CancellationToken cancel
    ) =>
        parameters.All("sensor") switch
        {
            [] or ["*"] => (new Glob("*"), [.. (await session.CatalogAsync(cancel)).Names]),
            [var pattern] => await MatchAsync(pattern, cancel),
            var several => throw new InputException(
                $"A list takes one name or glob, and is given {Printable.List(several)}.",
                "Give one. Put a glob in quotes, so that the shell leaves it alone."
            ),
        };

    private static RefusedException TooMany(string limit) =>
        new(Refusal.TooLarge, $"One request may name at most {limit}.", "Ask for the sensors in several parts.");

    private async Task<(Glob Glob, List<string> Names)> MatchAsync(string pattern, CancellationToken cancel)
    {
        if (pattern.Length > QueryLimits.GlobCharacters)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The pattern {Printable.Quote(pattern)} is longer than {QueryLimits.GlobCharacters} characters.",
                "Put * for a part of it."
            );
        }

        string[] all = (await session.CatalogAsync(cancel)).Names;
        var exact = new Glob(pattern);
        if (NameList.Matching(all, exact, cancel).ToList() is [_, ..] matches)
        {
            return (exact, matches);
        }

        var lenient = new Glob(pattern, IgnoresBackslashes: true);
        if (NameList.Matching(all, lenient, cancel).ToList() is not [var example, ..] lenientMatches)
        {
            throw NotFound(pattern, all);
        }

        if (!hasNotedBackslashes)
        {
            hasNotedBackslashes = true;
            session.Note(
                $"{Printable.Quote(pattern)} matches only when backslashes in names are left out, "
                    + $"as in {Printable.Quote(example)}."
            );
        }

        return (lenient, lenientMatches);
    }

    private RefusedException NotFound(string pattern, string[] all)
    {
        string problem = string.Join(' ', [$"No sensor matches {Printable.Quote(pattern)}.", .. session.Notes]);
        if (!session.Memory.Loader.HasLoaded)
        {
            return new RefusedException(Refusal.StoreAway, problem, "Ask again when ClickHouse is back.");
        }

        if (all.Length == 0)
        {
            return new RefusedException(
                Refusal.NotFound,
                problem,
                "The store has no sensors yet. Write or import some samples first."
            );
        }

        // A name that holds what was typed comes first, because its tags or its path are easily left out.
        string typed = pattern.Trim('*');
        Func<string, int> distanceOf = Spelling.DistanceFrom(typed);
        IEnumerable<string> nearest = all.OrderBy(name =>
                (!name.Contains(typed, StringComparison.OrdinalIgnoreCase), distanceOf(name))
            )
            .Take(Suggestions);
        return new RefusedException(
            Refusal.NotFound,
            problem,
            $"The nearest names are {string.Join(", ", nearest.Select(name => Printable.Quote(name)))}. 'scits sensors' lists all."
        );
    }
}
