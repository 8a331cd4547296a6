using SciTS.Core;
using SciTS.Ingest.Import.Tables;

namespace SciTS.Ingest.Import;

/// <summary>Pieces of the import's messages.</summary>
internal static class Words
{
    private const int Listed = 8;

    public static string Quote(ReadOnlySpan<char> text) => Printable.Quote(text.ToString());

    /// <summary>A flag's value, to be pasted into a shell.</summary>
    public static string Argument(string text) => $"'{Printable.Escape(text).Replace("'", @"'\''")}'";

    public static string Count(long count, string thing) => $"{count:N0} {thing}{(count == 1 ? "" : "s")}";

    public static string List(IReadOnlyCollection<string> names) => Join([.. names.Select(name => Quote(name))]);

    public static string Labels(IEnumerable<TableColumn> columns) => Join([.. columns.Select(column => column.Label)]);

    public static string Of(DateOrder order) =>
        order switch
        {
            DateOrder.Dmy => "day-month-year",
            DateOrder.Mdy => "month-day-year",
            _ => "year-month-day",
        };

    private static string Join(string[] items) =>
        string.Join(", ", items.Take(Listed)) + (items.Length > Listed ? $" and {items.Length - Listed:N0} more" : "");
}
