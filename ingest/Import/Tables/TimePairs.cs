using System.Text.RegularExpressions;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Finds each value column's own time column, in tables such as "T1 Time;T1 ValueY;T2 Time;T2 ValueY" and "Time,a,Time,b".</summary>
internal static partial class TimePairs
{
    /// <param name="time">The table's first time column.</param>
    /// <param name="others">The columns that have no role yet.</param>
    /// <returns>The time column of each value column. Empty unless the headings show it for all of them.</returns>
    public static Dictionary<int, int> Find(string[] headings, Shape[] shapes, int time, IReadOnlyCollection<int> others)
    {
        int[] times =
        [
            .. others
                .Append(time)
                .Where(column => (shapes[column] == shapes[time] || shapes[column] == Shape.Empty) && NamesTimes(headings[column]))
                .Order(),
        ];
        if (times.Length < 2 || !times.Contains(time))
        {
            return [];
        }

        // Pandas numbers the headings that repeat.
        bool byPlace =
            times.All(column => CopyNumber().Replace(headings[column], "") == headings[time]) && !times.Any(column => times.Contains(column + 1));
        ILookup<string, int> byChannel = times.ToLookup(column => string.Join(' ', WordsOf(headings[column]).Where(word => !IsTimeWord(word))));
        int TimeOf(int value)
        {
            string name = $" {string.Join(' ', WordsOf(headings[value]))} ";
            IGrouping<string, int>? best = byChannel
                .Where(one => name.Contains($" {one.Key} ", StringComparison.Ordinal))
                .MaxBy(one => one.Key.Length);
            return best?.ToArray() is [var only] ? only : -1;
        }

        Dictionary<int, int> pairs = others
            .Except(times)
            .Where(column => headings[column] != "")
            .ToDictionary(column => column, column => byPlace ? times.LastOrDefault(one => one < column, -1) : TimeOf(column));
        return pairs.ContainsValue(-1) ? [] : pairs;
    }

    public static bool NamesTimes(string heading) => WordsOf(heading).Any(IsTimeWord);

    private static IEnumerable<string> WordsOf(string heading) =>
        Word().Matches(Headings.Split(heading).Name).Select(word => word.Value.ToLowerInvariant());

    private static bool IsTimeWord(string word) => Headings.RoleOf(word) == Role.Time;

    [GeneratedRegex(@"[\p{L}\p{N}]+")]
    private static partial Regex Word();

    [GeneratedRegex(@"\.[0-9]+$")]
    private static partial Regex CopyNumber();
}
