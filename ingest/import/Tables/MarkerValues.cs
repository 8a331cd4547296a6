using System.Globalization;
using SciTS.Core;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>The words and numbers that instruments write in place of a reading.</summary>
internal sealed class MarkerValues(Reading reading)
{
    private const double ScpiInfinity = 9.9e37;
    private const double ScpiNaN = 9.91e37;

    private static readonly HashSet<string>.AlternateLookup<ReadOnlySpan<char>> MissingWords = new HashSet<string>(
        @"n/a na n.a. null none undefined - -- --- ---- – — ? \N <NA> #N/A #NV #DIV/0! #VALUE! #WERT! #REF! #NUM! #NAME?".Split(
            ' '
        ),
        StringComparer.OrdinalIgnoreCase
    ).GetAlternateLookup<ReadOnlySpan<char>>();

    // Loggers write these for no value, but any of them can be a reading too.
    private static readonly HashSet<double> Suspects =
    [
        .. new[] { 999, 999.9, 999.99, 6999, 7999, 9999, 9999.9, 9999.99, 99_999, 99_999.9, 999_999 }.SelectMany(
            number => new[] { number, -number }
        ),
    ];

    private readonly string[] givenWords = [.. reading.Options.MissingValues];
    private readonly double[] givenNumbers = [.. reading.Options.MissingValues.Select(NumberOf).OfType<double>()];
    private readonly OrderedDictionary<(FileSensor Sensor, double Number), long> suspectLines = [];
    private long scpiValues;
    private long firstScpiLine;

    public static bool IsMissingWord(ReadOnlySpan<char> cell) => MissingWords.Contains(cell);

    /// <summary>Whether the user has named this text with --missing.</summary>
    public bool IsMissing(ReadOnlySpan<char> cell)
    {
        foreach (string word in givenWords)
        {
            if (cell.SequenceEqual(word))
            {
                return true;
            }
        }

        return false;
    }

    /// <summary>Whether the user has named this number with --missing, in whichever spelling.</summary>
    public bool IsMissing(SampleValue value) =>
        value.Kind != ValueKind.Text && givenNumbers.AsSpan().Contains(value.Number);

    /// <summary>Adds a number to the row, as what it stands for.</summary>
    public void Add(FileSensor sensor, Moment time, SampleValue value, uint status)
    {
        double number = value.Number;
        if (IsMissing(value))
        {
            reading.AddMissing();
            return;
        }

        if (Math.Abs(number) > ScpiInfinity / 2 && ScpiMeaning(number) is { } meant)
        {
            value = SampleValue.Of(meant);
            if (scpiValues++ == 0)
            {
                firstScpiLine = reading.Line;
            }
        }
        else if (Math.Abs(number) is >= 999 and <= 999_999 && Suspects.Contains(number))
        {
            suspectLines.TryAdd((sensor, number), reading.Line);
        }
        else if (double.IsFinite(number))
        {
            sensor.Min = Math.Min(sensor.Min, number);
            sensor.Max = Math.Max(sensor.Max, number);
        }

        reading.Add(sensor, time, value, status);
    }

    /// <summary>To be called at the file's end.</summary>
    public void Finish()
    {
        if (scpiValues > 0)
        {
            reading.Note(
                $"{Words.Count(scpiValues, "value")} of ±9.9E+37 or 9.91E+37, the first in {reading.LineWord} "
                    + $"{firstScpiLine}: these are SCPI's overload and not-a-number, and are stored as infinity and NaN"
            );
        }

        (FileSensor Sensor, double Number)[] outliers =
        [
            .. suspectLines.Keys.Where(one => StandsAlone(one.Sensor, one.Number)),
        ];
        if (outliers.Length == 0 || givenWords.Length > 0)
        {
            return;
        }

        string[] numbers = [.. outliers.Select(one => one.Number.ToString(CultureInfo.InvariantCulture)).Distinct()];
        reading.Line = suspectLines[outliers[0]];
        reading.Stop(
            $"{numbers[0]} is unlike any other value of {Words.Quote(outliers[0].Sensor.Written)}, "
                + "and may stand for no value",
            $"If it does, pass {string.Join(' ', numbers.Select(number => $"--missing {number}"))}. "
                + "If it is a reading, pass --missing none."
        );
    }

    // An instrument with 32-bit numbers misses the standard's values slightly.
    private static double? ScpiMeaning(double number)
    {
        const double Tolerance = 1e-6;
        if (Math.Abs((Math.Abs(number) / ScpiInfinity) - 1) < Tolerance)
        {
            return double.CopySign(double.PositiveInfinity, number);
        }

        return Math.Abs((number / ScpiNaN) - 1) < Tolerance ? double.NaN : null;
    }

    private static bool StandsAlone(FileSensor sensor, double number)
    {
        if (number < 0)
        {
            return sensor.Min > number / 2;
        }

        return double.IsFinite(sensor.Max) && sensor.Max < number / 2;
    }

    private static double? NumberOf(string text)
    {
        if (!Numbers.TryPlain(text, text.Contains(',') ? ',' : '.', out SampleValue value))
        {
            return null;
        }

        return value.Number;
    }
}
