using SciTS.Core;

namespace SciTS.Ingest.Import.Input;

/// <summary>Formats names, counts and lists for the import's messages.</summary>
internal static class MessageText
{
    private const int MaxListed = 8;

    public static string Quote(ReadOnlySpan<char> text) => Printable.Quote(text.ToString());

    /// <summary>A flag's value, to be pasted into a shell.</summary>
    public static string Argument(string text) => $"'{Printable.Escape(text).Replace("'", @"'\''")}'";

    public static string Count(long count, string noun)
    {
        string plural = count == 1 ? "" : "s";
        return $"{count:N0} {noun}{plural}";
    }

    /// <summary>Quotes each name, and lists the first few.</summary>
    public static string List(IReadOnlyCollection<string> names) => Join([.. names.Select(name => Quote(name))]);

    /// <summary>Lists the first few items, and counts the rest.</summary>
    public static string Join(string[] items)
    {
        string listed = string.Join(", ", items.Take(MaxListed));
        if (items.Length <= MaxListed)
        {
            return listed;
        }

        return $"{listed} and {items.Length - MaxListed:N0} more";
    }
}
