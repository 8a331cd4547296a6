using System.Globalization;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>The words and numbers that instruments write in place of a reading.</summary>
internal sealed class SentinelValues(ReadContext context)
{
    private const double ScpiInfinity = 9.9e37;
    private const double ScpiNaN = 9.91e37;

    private static readonly HashSet<string> MissingWords = new(
        [
            .. @"n/a na n.a. null none undefined - -- --- ---- – — ? \N <NA>".Split(' '),
            .. "#N/A #NV #DIV/0! #VALUE! #WERT! #REF! #NUM! #NAME?".Split(' '),
        ],
        StringComparer.OrdinalIgnoreCase
    );

    // Loggers write these, with either sign, for a missing value. But any of them can be a real reading too.
    private static readonly HashSet<double> LikelySentinels =
    [
        999,
        999.9,
        999.99,
        6999,
        7999,
        9999,
        9999.9,
        9999.99,
        99_999,
        99_999.9,
        999_999,
    ];

    private readonly string[] givenWords = [.. context.Options.MissingValues];
    private readonly double[] givenNumbers = [.. context.Options.MissingValues.Select(NumberOf).OfType<double>()];
    private readonly OrderedDictionary<(FileSensor Sensor, double Number), long> suspectLines = [];
    private long scpiValues;
    private long firstScpiLine;

    public static bool IsMissingWord(ReadOnlySpan<char> cell) =>
        MissingWords.GetAlternateLookup<ReadOnlySpan<char>>().Contains(cell);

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

    /// <summary>Adds a number to the row. A sentinel is replaced by what it stands for.</summary>
    public void Add(FileSensor sensor, SampleTime time, SampleValue value, uint status)
    {
        double number = value.Number;
        if (IsMissing(value))
        {
            context.AddMissing();
            return;
        }

        if (Math.Abs(number) > ScpiInfinity / 2 && ScpiMeaning(number) is { } meant)
        {
            value = SampleValue.Of(meant);
            if (scpiValues++ == 0)
            {
                firstScpiLine = context.Line;
            }
        }
        else if (Math.Abs(number) is >= 999 and <= 999_999 && LikelySentinels.Contains(Math.Abs(number)))
        {
            suspectLines.TryAdd((sensor, number), context.Line);
        }
        else if (double.IsFinite(number))
        {
            sensor.Min = Math.Min(sensor.Min, number);
            sensor.Max = Math.Max(sensor.Max, number);
        }

        context.Add(sensor, time, value, status);
    }

    /// <summary>
    /// Call at the end of the file. Fails the import if a likely sentinel lies far from its sensor's other values.
    /// </summary>
    public void Finish()
    {
        if (scpiValues > 0)
        {
            context.Note(
                $"{MessageText.Count(scpiValues, "value")} of ±9.9E+37 or 9.91E+37, the first in {context.LineWord} "
                    + $"{firstScpiLine}: these are SCPI's overload and not-a-number, and are stored as infinity and NaN"
            );
        }

        (FileSensor Sensor, double Number)[] outliers =
        [
            .. suspectLines.Keys.Where(one => IsOutlier(one.Sensor, one.Number)),
        ];
        if (outliers.Length == 0 || givenWords.Length > 0)
        {
            return;
        }

        string[] numbers = [.. outliers.Select(one => one.Number.ToString(CultureInfo.InvariantCulture)).Distinct()];
        context.Line = suspectLines[outliers[0]];
        context.Stop(
            $"{numbers[0]} is unlike any other value of {MessageText.Quote(outliers[0].Sensor.NameInFile)}, "
                + "and may stand for no value",
            $"If it does, pass {string.Join(' ', numbers.Select(number => $"--missing {number}"))}. "
                + "If it is a reading, pass --missing none."
        );
    }

    // An instrument with 32-bit floats misses the standard's values slightly, so they are compared with a tolerance.
    private static double? ScpiMeaning(double number)
    {
        const double Tolerance = 1e-6;
        if (Math.Abs((Math.Abs(number) / ScpiInfinity) - 1) < Tolerance)
        {
            return double.CopySign(double.PositiveInfinity, number);
        }

        if (Math.Abs((number / ScpiNaN) - 1) < Tolerance)
        {
            return double.NaN;
        }

        return null;
    }

    private static bool IsOutlier(FileSensor sensor, double number)
    {
        if (number < 0)
        {
            return sensor.Min > number / 2;
        }

        return double.IsFinite(sensor.Max) && sensor.Max < number / 2;
    }

    private static double? NumberOf(string text)
    {
        if (!Numbers.TryWithEitherMark(text, out SampleValue value))
        {
            return null;
        }

        return value.Number;
    }
}
