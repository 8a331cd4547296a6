using SciTS.Core;

namespace SciTS.Ingest.Import;

/// <summary>Pieces of the import's messages.</summary>
internal static class Words
{
    private const int Listed = 8;

    public static string Quote(ReadOnlySpan<char> text) => Printable.Quote(text.ToString());

    public static string Count(long count, string thing) => $"{count:N0} {thing}{(count == 1 ? "" : "s")}";

    public static string List(IReadOnlyCollection<string> names) =>
        string.Join(", ", names.Take(Listed).Select(name => Quote(name))) + (names.Count > Listed ? $" and {names.Count - Listed:N0} more" : "");

    public static string Of(DateOrder order) =>
        order switch
        {
            DateOrder.Dmy => "day-month-year",
            DateOrder.Mdy => "month-day-year",
            _ => "year-month-day",
        };
}
