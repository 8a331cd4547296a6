using System.Globalization;

namespace SciTS.Core.Charts;

/// <summary>Formats numbers and lists for people to read. A null value is shown as a dash.</summary>
public static class HumanFormat
{
    public const string Missing = "-";

    /// <summary>At least three significant digits, and never an exponent.</summary>
    public static string Number(double? value)
    {
        if (value is not { } known)
        {
            return Missing;
        }

        if (known == 0)
        {
            return "0";
        }

        // The factor makes a value that rounds up to the next power of ten, such as 9.996, lose a decimal.
        int magnitude = (int)Math.Floor(Math.Log10(Math.Abs(known) * 1.0005));
        int decimals = Math.Clamp(2 - magnitude, 0, 6);
        return known.ToString($"N{decimals}", CultureInfo.InvariantCulture);
    }

    public static string Count(double? value) => value?.ToString("N0", CultureInfo.InvariantCulture) ?? Missing;

    public static string Bytes(double? bytes) =>
        bytes switch
        {
            null => Missing,
            >= 1e12 => $"{Number(bytes / 1e12)} TB",
            >= 1e9 => $"{Number(bytes / 1e9)} GB",
            >= 1e6 => $"{Number(bytes / 1e6)} MB",
            _ => $"{Count(bytes / 1e3)} kB",
        };

    public static string Rate(double? rowsPerSecond) =>
        rowsPerSecond switch
        {
            null => Missing,
            >= 1e5 => $"{Number(rowsPerSecond / 1e6)} M rows/s",
            _ => $"{Count(rowsPerSecond)} rows/s",
        };

    public static string Time(double? seconds) =>
        seconds switch
        {
            null => Missing,
            >= 2 * 86_400 => $"{(int)(seconds / 86_400)} d {(int)(seconds % 86_400 / 3600)} h",
            >= 3600 => $"{(int)(seconds / 3600)} h {(int)(seconds % 3600 / 60)} min",
            >= 60 => $"{(int)(seconds / 60)} min {(int)(seconds % 60)} s",
            _ => $"{Number(seconds)} s",
        };

    public static string List(IReadOnlyList<string> items)
    {
        if (items.Count < 2)
        {
            return string.Concat(items);
        }

        return $"{string.Join(", ", items.SkipLast(1))} and {items[^1]}";
    }
}
