using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Reads a text table's values. A method that returns false has rejected the row.</summary>
/// <param name="pointIsUsual">
/// Whether 1.234 is a fraction unless a row shows otherwise. Between semicolons it is not.
/// </param>
internal sealed class ValueParser(ReadContext context, bool pointIsUsual)
{
    private const int Point = (int)DecimalMark.Point;
    private const int Comma = (int)DecimalMark.Comma;

    private readonly Candidates decimals = context.Inferences.Decimals;
    private readonly SentinelValues sentinels = new(context);

    /// <summary>Whether "NAN" is how this format says that there is no value.</summary>
    public bool NanIsMissing { get; init; }

    private string DecimalMarkName => decimals.Remaining == Point ? "decimal point" : "decimal comma";

    /// <param name="unit">The row's cell in the column of units, if there is one.</param>
    public bool Add(
        FileSensor sensor,
        SampleTime time,
        ReadOnlySpan<char> cell,
        uint status,
        ReadOnlySpan<char> unit = default
    )
    {
        if (cell.IsEmpty || sentinels.IsMissing(cell))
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
        if (!isNumber && SentinelValues.IsMissingWord(cell))
        {
            return AddMissing();
        }

        // NaN and infinity need no unit.
        bool isNanOrInfinity = isNumber && !double.IsFinite(value.Number);
        if (sensor.HasUnitInCells && !isNanOrInfinity)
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

    /// <summary>Adds a number or a boolean of our own export, which has no sentinels.</summary>
    public bool AddExact(FileSensor sensor, SampleTime time, ReadOnlySpan<char> cell, uint status)
    {
        if (context.Options.MissingValues.Count == 0 && TryNumber(cell, out SampleValue value))
        {
            FoundNumber(sensor);
            context.Add(sensor, time, value, status);
            return true;
        }

        return Add(sensor, time, cell, status);
    }

    /// <summary>Adds a cell that is not a number. The row is rejected if the sensor has numbers.</summary>
    public bool AddWord(FileSensor sensor, SampleTime time, ReadOnlySpan<char> cell, uint status)
    {
        bool hasOtherMark = Numbers.TryPlain(cell, decimals.Remaining == Point ? ',' : '.', out _);
        if (!hasOtherMark && !sensor.HasNumbers)
        {
            sensor.HasWords = true;
            return AddText(sensor, time, cell, status);
        }

        string rule = ", as its others are";
        if (hasOtherMark)
        {
            rule = $" with a {DecimalMarkName}";
            if (decimals.SettledAtLine > 0)
            {
                rule += $", as in line {decimals.SettledAtLine}";
            }
        }

        string remedy = $"If all of its values are text, pass --text {MessageText.Argument(sensor.NameInFile)}.";
        if (!cell.ContainsAnyInRange('0', '9'))
        {
            remedy = $"If it stands for no value, pass --missing {MessageText.Argument(cell.ToString())}. {remedy}";
        }

        return context.Reject(
            $"the value {MessageText.Quote(cell)} of {MessageText.Quote(sensor.NameInFile)} is not a number{rule}",
            remedy
        );
    }

    /// <summary>Adds a cell that is known to be text.</summary>
    public bool AddText(FileSensor sensor, SampleTime time, ReadOnlySpan<char> cell, uint status)
    {
        sensor.HasText = true;
        context.Add(sensor, time, SampleValue.Of(cell.ToString()), status);
        return true;
    }

    /// <summary>Call at the end of the file.</summary>
    public void Finish()
    {
        if (context.File.Sheet is null && (decimals.SettledAtLine > 0 || decimals.IsGuessing))
        {
            const string Guess =
                "decimal point, as is usual with this separator; if 1.234 means 1234, pass --decimal comma";
            context.Note(decimals.IsSettled ? DecimalMarkName : Guess);
        }

        sentinels.Finish();
    }

    private static bool TryWithDecimalMark(ReadOnlySpan<char> cell, char mark, out SampleValue value) =>
        Numbers.TryPlain(cell, mark, out value) || Numbers.TryGrouped(cell, mark, out value);

    private bool AddMissing()
    {
        context.AddMissing();
        return true;
    }

    private bool AddNumber(FileSensor sensor, SampleTime time, SampleValue value, uint status, ReadOnlySpan<char> unit)
    {
        if (NanIsMissing && double.IsNaN(value.Number))
        {
            return AddMissing();
        }

        if (!RowUnits.TryConvert(context, sensor, unit, ref value))
        {
            return false;
        }

        FoundNumber(sensor);
        sentinels.Add(sensor, time, value, status);
        return true;
    }

    private void FoundNumber(FileSensor sensor)
    {
        if (!sensor.HasNumbers && sensor.HasWords)
        {
            context.Inferences.FoundNumberAfterText(sensor.NameInFile);
        }

        sensor.HasNumbers = true;
    }

    private bool LacksUnit(FileSensor sensor, ReadOnlySpan<char> cell)
    {
        if (context.LineMayBeCut)
        {
            return context.Reject($"{MessageText.Quote(cell)} lacks the unit {MessageText.Quote(sensor.Unit)}");
        }

        // A word such as "Overload" is handled as it is among numbers without units.
        if (!cell.ContainsAnyInRange('0', '9'))
        {
            return AddWord(sensor, default, cell, Status.Good);
        }

        // The file is read again, with this sensor's cells as they stand.
        context.Inferences.FoundCellWithoutUnit(sensor.NameInFile);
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
        if (!sensor.HasUnitInCells && (hasPlainCells || !context.Inferences.MayHaveOneUnit(sensor.NameInFile)))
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
            context.Note("a unit that follows every number of a sensor is taken as the sensor's");
        }

        return true;
    }

    private bool TryNumber(ReadOnlySpan<char> cell, out SampleValue value)
    {
        if (decimals.IsSettled || !cell.ContainsAny('.', ','))
        {
            return TryWithDecimalMark(cell, decimals.Remaining == Comma ? ',' : '.', out value);
        }

        int possible = 0;
        if (TryWithDecimalMark(cell, '.', out SampleValue withPoint))
        {
            possible |= Point;
        }

        if (TryWithDecimalMark(cell, ',', out SampleValue withComma))
        {
            possible |= Comma;
        }

        int chosen = decimals.Narrow(possible, context.Line);
        if (possible == (Point | Comma))
        {
            if (pointIsUsual && !cell.Contains(','))
            {
                decimals.Guess();
            }
            else
            {
                decimals.RequireConfirmation(context.Line, cell);
            }
        }

        value = chosen == Point ? withPoint : withComma;
        return chosen != 0;
    }
}
