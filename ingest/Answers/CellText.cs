using System.Globalization;
using SciTS.Core;

namespace SciTS.Ingest.Answers;

/// <summary>The one spelling of a cell, which reads back as the same value.</summary>
internal static class CellText
{
    // Beyond this, readers that take digits for an integer overflow.
    private const double LargestWrittenOut = 1e21;

    public static string Of(object? cell) =>
        cell switch
        {
            null => "",
            string text => text,
            long time => Timestamps.Format(time),
            uint status => status.ToString(CultureInfo.InvariantCulture),
            double whole when double.IsInteger(whole) && Math.Abs(whole) is > 0 and < LargestWrittenOut =>
                whole.ToString("F0", CultureInfo.InvariantCulture),
            double number => Shortest(number),
            SampleValue { Kind: ValueKind.Real } sample => Shortest(sample.Number),
            SampleValue { Kind: ValueKind.Whole } sample => sample.Whole.ToString(CultureInfo.InvariantCulture),
            SampleValue { Kind: ValueKind.Flag } sample => sample.Number == 0 ? "false" : "true",
            SampleValue sample => sample.Text,
            _ => string.Join(',', TagsOf(cell).Select(tag => $"{Escape(tag.Key)}={Escape(tag.Value)}")),
        };

    /// <summary>Whether somebody chose its characters.</summary>
    public static bool IsText(object? cell) =>
        cell is string or SampleValue { Kind: ValueKind.Text } or IDictionary<string, string>;

    public static IEnumerable<KeyValuePair<string, string>> TagsOf(object cell) =>
        ((IDictionary<string, string>)cell).OrderBy(tag => tag.Key, StringComparer.Ordinal);

    // Most readers take "-0" for an integer, and lose the sign.
    private static string Shortest(double number)
    {
        if (number == 0 && double.IsNegative(number))
        {
            return "-0.0";
        }

        return number.ToString(CultureInfo.InvariantCulture);
    }

    private static string Escape(string part) => part.Replace(@"\", @"\\").Replace(",", @"\,").Replace("=", @"\=");
}
