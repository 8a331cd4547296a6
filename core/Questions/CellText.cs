using System.Globalization;
using SciTS.Core.Recording;

namespace SciTS.Core.Questions;

/// <summary>Spells a cell of an answer so that it reads back as the same value.</summary>
public static class CellText
{
    // Beyond this, programs that take a row of digits for an integer overflow.
    private const double MaxWithoutExponent = 1e21;

    public static string Of(object? cell) =>
        cell switch
        {
            null => "",
            string text => text,
            long time => Timestamps.Format(time),
            uint status => status.ToString(CultureInfo.InvariantCulture),
            double number => OfNumber(number),
            SampleValue sample => OfSample(sample),
            _ => string.Join(',', TagsOf(cell).Select(OfTag)),
        };

    /// <summary>Whether a user chose the cell's characters.</summary>
    public static bool IsText(object? cell) =>
        cell is string or SampleValue { Kind: ValueKind.Text } or IDictionary<string, string>;

    public static IEnumerable<KeyValuePair<string, string>> TagsOf(object cell) =>
        ((IDictionary<string, string>)cell).OrderBy(tag => tag.Key, StringComparer.Ordinal);

    private static string OfNumber(double number)
    {
        if (double.IsInteger(number) && Math.Abs(number) is > 0 and < MaxWithoutExponent)
        {
            return number.ToString("F0", CultureInfo.InvariantCulture);
        }

        return Shortest(number);
    }

    private static string OfSample(SampleValue sample) =>
        sample.Kind switch
        {
            ValueKind.Real => Shortest(sample.Number),
            ValueKind.Integer => sample.Integer.ToString(CultureInfo.InvariantCulture),
            ValueKind.Boolean => sample.Number == 0 ? "false" : "true",
            _ => sample.Text,
        };

    private static string OfTag(KeyValuePair<string, string> tag) =>
        $"{SensorNames.EscapeTag(tag.Key)}={SensorNames.EscapeTag(tag.Value)}";

    private static string Shortest(double number)
    {
        // Most programs take "-0" for an integer, and lose the sign.
        if (number == 0 && double.IsNegative(number))
        {
            return "-0.0";
        }

        return number.ToString(CultureInfo.InvariantCulture);
    }
}
