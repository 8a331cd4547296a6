using System.Globalization;
using SciTS.Core;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Reads a text table's values and status codes. A method that returns false has rejected the row.</summary>
/// <param name="pointIsUsual">Whether 1.234 is a fraction unless a row shows otherwise. It is not where semicolons separate the cells.</param>
internal sealed class ValueCells(Reading reading, bool pointIsUsual)
{
    private const int Point = (int)DecimalMark.Point;
    private const int Comma = (int)DecimalMark.Comma;

    private static readonly HashSet<string>.AlternateLookup<ReadOnlySpan<char>> MissingWords = new HashSet<string>(
        [
            "n/a",
            "na",
            "n.a.",
            "null",
            "none",
            "-",
            "--",
            "---",
            "–",
            "—",
            "?",
            @"\N",
            "<NA>",
            "#N/A",
            "#NV",
            "#DIV/0!",
            "#VALUE!",
            "#WERT!",
            "#REF!",
            "#NUM!",
            "#NAME?",
        ],
        StringComparer.OrdinalIgnoreCase
    ).GetAlternateLookup<ReadOnlySpan<char>>();

    private readonly Choice decimals = reading.Conclusions.Decimals;

    /// <summary>Whether "NAN" is how this format says that there is no value.</summary>
    public bool NanIsMissing { get; init; }

    public static bool TryStatus(Reading reading, ReadOnlySpan<char> cell, string heading, out uint status)
    {
        const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;
        bool hex = cell.StartsWith("0x", AnyCase);

        // A program that takes the column for reals writes 1 as 1.0.
        uint? found =
            uint.TryParse(
                cell[(hex ? 2 : 0)..],
                hex ? NumberStyles.AllowHexSpecifier : NumberStyles.Float,
                CultureInfo.InvariantCulture,
                out uint code
            )
                ? heading switch
                {
                    "validity" => code switch
                    {
                        1 => Status.Good,
                        0 => Status.Bad,
                        _ => Status.Uncertain,
                    },

                    // 192 is Good in classic OPC. Other numbers, 0 among them, mean different things to different makers.
                    "quality" => code == 192 ? Status.Good : null,
                    _ => code,
                }
            : cell.IsEmpty || cell.StartsWith("good", AnyCase) || cell.Equals("ok", AnyCase) ? Status.Good
            : cell.StartsWith("uncertain", AnyCase) ? Status.Uncertain
            : cell.StartsWith("bad", AnyCase) ? Status.Bad
            : null;
        status = found ?? 0;
        return found is not null
            || reading.Reject($"the {heading} {Words.Quote(cell)} is not understood", $"To take every value as Good, pass --ignore {heading}.");
    }

    public bool Add(FileSensor sensor, Moment time, ReadOnlySpan<char> cell, uint status)
    {
        if (cell.IsEmpty)
        {
            reading.AddMissing();
            return true;
        }

        if (sensor.IsAlwaysText)
        {
            return AddText(sensor, time, cell, status);
        }

        bool hasUnit = TryWithUnit(sensor, cell, out SampleValue value);
        if (
            sensor.HasUnitInCells
            && !hasUnit
            && !MissingWords.Contains(cell)
            && !(Numbers.TryPlain(cell, '.', out value) && !double.IsFinite(value.Number))
        )
        {
            if (reading.LineIsOpen)
            {
                return reading.Reject($"{Words.Quote(cell)} lacks the unit {Words.Quote(sensor.Unit)}");
            }

            // The file is read again, with this sensor's cells as they stand.
            reading.Conclusions.FoundCellWithoutUnit(sensor.Written);
            return true;
        }

        if (!hasUnit && !TryNumber(cell, out value))
        {
            if (MissingWords.Contains(cell))
            {
                reading.AddMissing();
                return true;
            }

            if (!bool.TryParse(cell, out bool flag))
            {
                return AddWord(sensor, time, cell, status);
            }

            value = SampleValue.Of(flag);
        }

        if (NanIsMissing && double.IsNaN(value.Number))
        {
            reading.AddMissing();
            return true;
        }

        if (!sensor.HasNumbers && sensor.HasWords)
        {
            reading.Conclusions.FoundNumberAfterText(sensor.Written);
        }

        sensor.HasNumbers = true;
        reading.Add(sensor, time, value, status);
        return true;
    }

    /// <summary>Adds a cell that is no number, and that only a sensor without numbers may have.</summary>
    public bool AddWord(FileSensor sensor, Moment time, ReadOnlySpan<char> cell, uint status)
    {
        bool otherMark = Numbers.TryPlain(cell, decimals.Left == Point ? ',' : '.', out _);
        if (otherMark || sensor.HasNumbers)
        {
            string rule =
                $"a decimal {(decimals.Left == Point ? "point" : "comma")}{(decimals.SettledAt > 0 ? $", as in line {decimals.SettledAt}" : "")}";
            return reading.Reject(
                $"the value {Words.Quote(cell)} of {Words.Quote(sensor.Written)} is not a number{(otherMark ? $" with {rule}" : ", as its others are")}",
                $"If all of its values are text, pass --text {Words.Quote(sensor.Written)}."
            );
        }

        sensor.HasWords = true;
        return AddText(sensor, time, cell, status);
    }

    /// <summary>Adds a cell that is known to be text.</summary>
    public bool AddText(FileSensor sensor, Moment time, ReadOnlySpan<char> cell, uint status)
    {
        sensor.HasText = true;
        reading.Add(sensor, time, SampleValue.Of(cell.ToString()), status);
        return true;
    }

    public void NoteMark()
    {
        if (decimals.SettledAt > 0 || decimals.IsGuessing)
        {
            reading.Note(
                decimals.IsSettled
                    ? $"decimal {(decimals.Left == Point ? "point" : "comma")}"
                    : "decimal point, as is usual with this separator; if 1.234 means 1234, pass --decimal comma"
            );
        }
    }

    private static bool TryMark(ReadOnlySpan<char> cell, char mark, out SampleValue value) =>
        Numbers.TryPlain(cell, mark, out value) || Numbers.TryGrouped(cell, mark, out value);

    /// <summary>Reads "4.20 K", if all of the sensor's cells so far have had this unit.</summary>
    private bool TryWithUnit(FileSensor sensor, ReadOnlySpan<char> cell, out SampleValue value)
    {
        value = default;
        if (!sensor.HasUnitInCells && (sensor.HasNumbers || sensor.HasText || !reading.Conclusions.MayHaveOneUnit(sensor.Written)))
        {
            return false;
        }

        int length = Numbers.LengthBeforeUnit(cell);
        ReadOnlySpan<char> unit = cell[length..].TrimStart();
        bool fits = length > 0 && !unit.IsEmpty && (sensor.Unit is null ? Headings.IsUnit(unit.ToString()) : unit.SequenceEqual(sensor.Unit));
        if (!fits || !TryNumber(cell[..length], out value))
        {
            return false;
        }

        if (!sensor.HasUnitInCells)
        {
            (sensor.Unit, sensor.HasUnitInCells) = (unit.ToString(), true);
            reading.Note("a unit that follows every number of a sensor is taken as the sensor's");
        }

        return true;
    }

    private bool TryNumber(ReadOnlySpan<char> cell, out SampleValue value)
    {
        if (decimals.IsSettled || !cell.ContainsAny('.', ','))
        {
            return TryMark(cell, decimals.Left == Comma ? ',' : '.', out value);
        }

        int possible = (TryMark(cell, '.', out SampleValue withPoint) ? Point : 0) | (TryMark(cell, ',', out SampleValue withComma) ? Comma : 0);
        int chosen = decimals.Narrow(possible, reading.Line);
        if (possible == (Point | Comma) && (!pointIsUsual || cell.Contains(',')))
        {
            decimals.Question(reading.Line, cell);
        }
        else if (possible == (Point | Comma))
        {
            decimals.Guess();
        }

        value = chosen == Point ? withPoint : withComma;
        return chosen != 0;
    }
}
