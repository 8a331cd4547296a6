using System.Text.RegularExpressions;

namespace SciTS.Ingest.Import.Tables;

/// <summary>
/// Finds each value column's own time column, in tables such as "T1 Time;T1 ValueY;T2 Time;T2 ValueY" and
/// "Time,a,Time,b".
/// </summary>
internal static partial class TimePairs
{
    /// <param name="time">The table's first time column.</param>
    /// <returns>The time column of each value column. Empty unless the headings show it for all of them.</returns>
    public static Dictionary<TableColumn, TableColumn> Find(TableColumn[] all, TableColumn time)
    {
        bool IsLikeTime(TableColumn column) => column.Shape == time.Shape || column.Shape == Shape.Empty;
        TableColumn[] times = Array.FindAll(all, column =>
            (column.IsFree || column == time) && IsLikeTime(column) && NamesTimes(column.Heading)
        );
        if (times.Length < 2 || !times.Contains(time))
        {
            return [];
        }

        // Pandas numbers the headings that repeat.
        bool byPosition =
            times.All(column => CopyNumber().Replace(column.Heading, "") == time.Heading)
            && times.Zip(times.Skip(1)).All(pair => pair.Second.Index > pair.First.Index + 1);
        ILookup<string, TableColumn> byChannel = times.ToLookup(column =>
            string.Join(' ', WordsOf(column.Heading).Where(word => !IsTimeWord(word)))
        );
        Dictionary<TableColumn, TableColumn> pairs = [];
        foreach (TableColumn value in all.Except(times).Where(column => column.IsFree && column.Heading != ""))
        {
            TableColumn? own = byPosition
                ? times.LastOrDefault(one => one.Index < value.Index)
                : OfChannel(byChannel, value);
            if (own is null)
            {
                return [];
            }

            pairs[value] = own;
        }

        return pairs;
    }

    public static bool NamesTimes(string heading) => WordsOf(heading).Any(IsTimeWord);

    private static TableColumn? OfChannel(ILookup<string, TableColumn> byChannel, TableColumn value)
    {
        string name = $" {string.Join(' ', WordsOf(value.Heading))} ";
        IGrouping<string, TableColumn>? best = byChannel
            .Where(channel => name.Contains($" {channel.Key} ", StringComparison.Ordinal))
            .MaxBy(channel => channel.Key.Length);
        if (best is null || best.Count() > 1)
        {
            return null;
        }

        return best.First();
    }

    private static IEnumerable<string> WordsOf(string heading) =>
        Word().Matches(Headings.Split(heading).Name).Select(word => word.Value.ToLowerInvariant());

    private static bool IsTimeWord(string word) => Headings.RoleOf(word) == Role.Time;

    [GeneratedRegex(@"[\p{L}\p{N}]+")]
    private static partial Regex Word();

    [GeneratedRegex(@"\.[0-9]+$")]
    private static partial Regex CopyNumber();
}
