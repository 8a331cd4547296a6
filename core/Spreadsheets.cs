namespace SciTS.Core;

public static class Spreadsheets
{
    /// <summary>Puts an apostrophe before text that a spreadsheet would run as a formula.</summary>
    public static string AsText(string cell) => WouldRun(cell) ? $"'{cell}" : cell;

    /// <summary>Takes that apostrophe away again.</summary>
    public static ReadOnlySpan<char> FromText(ReadOnlySpan<char> cell) =>
        cell is ['\'', .. var rest] && WouldRun(rest) ? rest : cell;

    private static bool WouldRun(ReadOnlySpan<char> cell) =>
        cell.TrimStart(' ') is ['=' or '+' or '-' or '@' or '\t' or '\r', ..];
}
