using SciTS.Core;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Reads a text table's values. A method that returns false has rejected the row.</summary>
/// <param name="pointIsUsual">
/// Whether 1.234 is a fraction unless a row shows otherwise. Between semicolons it is not.
/// </param>
internal sealed class ValueCells(Reading reading, bool pointIsUsual)
{
    private const int Point = (int)DecimalMark.Point;
    private const int Comma = (int)DecimalMark.Comma;

    private readonly Choice decimals = reading.Conclusions.Decimals;
    private readonly MarkerValues markers = new(reading);

    /// <summary>Whether "NAN" is how this format says that there is no value.</summary>
    public bool NanIsMissing { get; init; }

    private string Mark => decimals.Left == Point ? "decimal point" : "decimal comma";

    /// <param name="unit">The row's cell in the column of units, if there is one.</param>
    public bool Add(
        FileSensor sensor,
        Moment time,
        ReadOnlySpan<char> cell,
        uint status,
        ReadOnlySpan<char> unit = default
    )
    {
        if (cell.IsEmpty || markers.IsMissing(cell))
        {
            return AddMissing();
        }

        if (sensor.IsAlwaysText)
        {
            return AddText(sensor, time, cell, status);
        }

        if (TryWithUnit(sensor, cell, out SampleValue value, out ReadOnlySpan<char> own))
        {
            return AddNumber(sensor, time, value, status, own);
        }

        bool isNumber = TryNumber(cell, out value);
        if (!isNumber && MarkerValues.IsMissingWord(cell))
        {
            return AddMissing();
        }

        if (sensor.HasUnitInCells && !(isNumber && !double.IsFinite(value.Number)))
        {
            return LacksUnit(sensor, cell);
        }

        if (isNumber)
        {
            return AddNumber(sensor, time, value, status, unit);
        }

        if (bool.TryParse(cell, out bool flag))
        {
            return AddNumber(sensor, time, SampleValue.Of(flag), status, unit: []);
        }

        return AddWord(sensor, time, cell, status);
    }

    /// <summary>Adds a number or a boolean of our own export, in which no value stands for another.</summary>
    public bool AddExact(FileSensor sensor, Moment time, ReadOnlySpan<char> cell, uint status)
    {
        if (reading.Options.MissingValues.Count == 0 && TryNumber(cell, out SampleValue value))
        {
            FoundNumber(sensor);
            reading.Add(sensor, time, value, status);
            return true;
        }

        return Add(sensor, time, cell, status);
    }

    /// <summary>Adds a cell that is no number, and that only a sensor without numbers may have.</summary>
    public bool AddWord(FileSensor sensor, Moment time, ReadOnlySpan<char> cell, uint status)
    {
        bool hasOtherMark = Numbers.TryPlain(cell, decimals.Left == Point ? ',' : '.', out _);
        if (!hasOtherMark && !sensor.HasNumbers)
        {
            sensor.HasWords = true;
            return AddText(sensor, time, cell, status);
        }

        string where = decimals.SettledAt > 0 ? $", as in line {decimals.SettledAt}" : "";
        string rule = hasOtherMark ? $" with a {Mark}{where}" : ", as its others are";
        string missing = cell.ContainsAnyInRange('0', '9')
            ? ""
            : $"If it stands for no value, pass --missing {Words.Argument(cell.ToString())}. ";
        return reading.Reject(
            $"the value {Words.Quote(cell)} of {Words.Quote(sensor.Written)} is not a number{rule}",
            $"{missing}If all of its values are text, pass --text {Words.Argument(sensor.Written)}."
        );
    }

    /// <summary>Adds a cell that is known to be text.</summary>
    public bool AddText(FileSensor sensor, Moment time, ReadOnlySpan<char> cell, uint status)
    {
        sensor.HasText = true;
        reading.Add(sensor, time, SampleValue.Of(cell.ToString()), status);
        return true;
    }

    /// <summary>To be called at the file's end.</summary>
    public void Finish()
    {
        if (reading.File.Sheet is null && (decimals.SettledAt > 0 || decimals.IsGuessing))
        {
            const string Guess =
                "decimal point, as is usual with this separator; if 1.234 means 1234, pass --decimal comma";
            reading.Note(decimals.IsSettled ? Mark : Guess);
        }

        markers.Finish();
    }

    private static bool TryMark(ReadOnlySpan<char> cell, char mark, out SampleValue value) =>
        Numbers.TryPlain(cell, mark, out value) || Numbers.TryGrouped(cell, mark, out value);

    private bool AddMissing()
    {
        reading.AddMissing();
        return true;
    }

    private bool AddNumber(FileSensor sensor, Moment time, SampleValue value, uint status, ReadOnlySpan<char> unit)
    {
        if (NanIsMissing && double.IsNaN(value.Number))
        {
            return AddMissing();
        }

        if (!UnitCells.TryConvert(reading, sensor, unit, ref value))
        {
            return false;
        }

        FoundNumber(sensor);
        markers.Add(sensor, time, value, status);
        return true;
    }

    private void FoundNumber(FileSensor sensor)
    {
        if (!sensor.HasNumbers && sensor.HasWords)
        {
            reading.Conclusions.FoundNumberAfterText(sensor.Written);
        }

        sensor.HasNumbers = true;
    }

    private bool LacksUnit(FileSensor sensor, ReadOnlySpan<char> cell)
    {
        if (reading.LineIsOpen)
        {
            return reading.Reject($"{Words.Quote(cell)} lacks the unit {Words.Quote(sensor.Unit)}");
        }

        // A word such as "Overload" is as out of place among these numbers as among any.
        if (!cell.ContainsAnyInRange('0', '9'))
        {
            return AddWord(sensor, default, cell, Status.Good);
        }

        // The file is read again, with this sensor's cells as they stand.
        reading.Conclusions.FoundCellWithoutUnit(sensor.Written);
        return true;
    }

    /// <summary>Reads "4.20 K", if all of the sensor's cells so far have had a unit.</summary>
    private bool TryWithUnit(
        FileSensor sensor,
        ReadOnlySpan<char> cell,
        out SampleValue value,
        out ReadOnlySpan<char> unit
    )
    {
        value = default;
        unit = [];
        bool hasPlainCells = sensor.Samples > 0 && sensor.HasNumbers;
        if (!sensor.HasUnitInCells && (hasPlainCells || !reading.Conclusions.MayHaveOneUnit(sensor.Written)))
        {
            return false;
        }

        int length = Numbers.LengthBeforeUnit(cell);
        unit = cell[length..].TrimStart();
        bool isUnit =
            length > 0 && !unit.IsEmpty && (unit.SequenceEqual(sensor.Unit) || Headings.IsUnit(unit.ToString()));
        if (!isUnit || !TryNumber(cell[..length], out value))
        {
            return false;
        }

        if (!sensor.HasUnitInCells)
        {
            sensor.HasUnitInCells = true;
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

        int possible = TryMark(cell, '.', out SampleValue withPoint) ? Point : 0;
        possible |= TryMark(cell, ',', out SampleValue withComma) ? Comma : 0;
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
