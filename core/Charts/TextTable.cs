namespace SciTS.Core.Charts;

public enum Emphasis
{
    None,
    Best,
    Bad,
}

public sealed record Cell(string Text, Emphasis Emphasis = Emphasis.None)
{
    public static implicit operator Cell(string text) => new(text);
}

/// <summary>A table of plain text, for the terminal or the report to draw.</summary>
/// <param name="TextColumns">How many columns at the left hold words. The others hold figures.</param>
public sealed record TextTable(
    IReadOnlyList<string> Header,
    IReadOnlyList<IReadOnlyList<Cell>> Rows,
    int TextColumns = 1
)
{
    /// <param name="titles">The columns to keep. Those that hold words come first.</param>
    public TextTable Only(params string[] titles)
    {
        int[] columns = [.. titles.Select(title => Header.ToList().IndexOf(title))];
        return new TextTable(
            titles,
            [.. Rows.Select(row => columns.Select(column => row[column]).ToList())],
            TextColumns
        );
    }
}
