namespace SciTS.Core;

public static class Spreadsheets
{
    /// <summary>Puts an apostrophe before text that a spreadsheet would run as a formula.</summary>
    public static string AsText(string cell) => cell.AsSpan().TrimStart(' ') is ['=' or '+' or '-' or '@' or '\t' or '\r', ..] ? $"'{cell}" : cell;
}
