using SciTS.Core;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Formats;

/// <summary>
/// Turns the cells of a text table's row into samples. A method that returns false has rejected the row.
/// </summary>
internal sealed class TextRowParser
{
    private readonly ReadContext context;
    private readonly DelimitedRow cells;
    private readonly ValueParser values;
    private readonly TableSchema columns;
    private readonly RowTimes times;
    private readonly RowSensors sensors;
    private readonly RowWidthCheck widths;
    private readonly WinCcLog? winCc;
    private readonly RowOrder markerOrder = new();
    private readonly int sensorColumn;

    // The output of 'scits query raw' is read exactly, without guesses about its cells.
    private readonly bool isOwnExport;

    public TextRowParser(ReadContext context, TableHead head, DelimitedRow cells, ValueParser values)
    {
        this.context = context;
        this.cells = cells;
        this.values = values;
        TableColumn[] all = head.Columns(context.Options);
        if (WinCcLog.IsOne(head.Headings))
        {
            winCc = new WinCcLog(context, head.Headings);
            all.ElementAtOrDefault(winCc.FineColumn)?.Role = Role.Reserved;
        }

        if (head.IsToa5)
        {
            Array.Find(all, column => column.Heading == "RECORD")?.Role = Role.LeftOut;
        }

        columns = new TableSchema(context, all, head.Preamble);
        times = new RowTimes(context, columns.Times, head.Preamble);
        sensors = new RowSensors(context, columns);
        widths = new RowWidthCheck(context, columns, head.Separator);
        sensorColumn = columns.Sensor?.Index ?? -1;
        isOwnExport =
            head.Separator == ','
            && head.HeaderLine == 1
            && head.Headings is ["time", "sensor", "value", "status"]
            && context.Options.Columns is null;
    }

    public int TimeColumn => columns.Times.Main.Index;

    /// <summary>In our own export, a text may hold any character.</summary>
    public bool MayHoldNulBytes =>
        isOwnExport && cells.Untrimmed(columns.Values[0].Index).Contains('\0') && cells.Width() == columns.All.Length;

    /// <summary>Whether the row is one of WinCC's markers that record nothing.</summary>
    public bool IsMarker()
    {
        if (winCc is null || !WinCcLog.IsMarker(cells[sensorColumn]))
        {
            return false;
        }

        context.CountSkipped("$RT_ marker");
        return !WinCcLog.IsOff(cells[sensorColumn]);
    }

    public bool Read()
    {
        if (!widths.Accepts(cells))
        {
            return false;
        }

        // A quoted cell of our export is text, unless a spreadsheet has quoted all of them.
        bool exact =
            isOwnExport && !cells.IsQuoted(TimeColumn) && !cells.Untrimmed(columns.All.Length - 1).StartsWith(' ');
        ReadOnlySpan<char> name = exact ? cells.Untrimmed(sensorColumn) : cells[sensorColumn];
        if (isOwnExport)
        {
            name = Spreadsheets.FromText(name);
        }

        if (winCc is not null && WinCcLog.IsOff(name))
        {
            return ReadShutdown(winCc);
        }

        if (sensorColumn >= 0 && name.IsEmpty)
        {
            return context.Reject("it names no sensor");
        }

        FileSensor[] rowSensors = sensors.Of(cells, name);
        if (!LastCellIsWhole(rowSensors[^1]))
        {
            return false;
        }

        if (columns.Times.Pairs.Count > 0)
        {
            return ReadPairs(rowSensors);
        }

        return ReadValues(rowSensors, exact);
    }

    public void Finish()
    {
        widths.Finish();
        times.Finish();
    }

    private bool ReadShutdown(WinCcLog log)
    {
        if (!times.TryRead(cells, markerOrder, log.FineTime(cells), out SampleTime time))
        {
            return false;
        }

        log.WentOff(time.Utc);
        return true;
    }

    private bool LastCellIsWhole(FileSensor sensor)
    {
        // A closing quote shows that a cell is whole.
        int last = cells.Count - 1;
        if (last >= columns.All.Length || cells.IsQuoted(last))
        {
            return true;
        }

        Role role = columns.All[last].Role;
        if (role is Role.LeftOut or Role.Reserved)
        {
            return true;
        }

        // An empty value stores nothing. If it is written later, the next import finds it as a new sample.
        if (cells[last].IsEmpty && role is Role.Other or Role.Named or Role.Value)
        {
            return true;
        }

        return sensor.TruncationCheck.Accepts(context, cells[last], sensor);
    }

    private bool ReadValues(FileSensor[] rowSensors, bool exact)
    {
        FileSensor first = rowSensors[0];
        if (!times.TryRead(cells, first.Order, winCc?.FineTime(cells), out SampleTime time))
        {
            return false;
        }

        if (!columns.TagCheck.Accepts(cells, first, time.Utc))
        {
            return false;
        }

        uint status = Status.Good;
        if (columns.Status is { } column && !StatusParser.TryRead(context, cells[column.Index], column, out status))
        {
            return false;
        }

        winCc?.Recorded(time.Utc);
        for (int at = 0; at < rowSensors.Length; at++)
        {
            ValueColumn value = columns.Values[at];
            bool added = exact
                ? AddExact(rowSensors[at], time, value.Index, status)
                : values.Add(rowSensors[at], time, cells[value.Index], status, UnitOf(value));
            if (!added)
            {
                return false;
            }
        }

        return true;
    }

    private ReadOnlySpan<char> UnitOf(ValueColumn value)
    {
        if (columns.Unit is not null && (value.Column.Role == Role.Value || columns.Values.Length == 1))
        {
            return cells[columns.Unit.Index];
        }

        return [];
    }

    private bool ReadPairs(FileSensor[] rowSensors)
    {
        foreach ((FileSensor sensor, ValueColumn value) in rowSensors.Zip(columns.Values))
        {
            // A channel that ends before the others leaves its time empty too.
            SampleTime time = default;
            bool isTimed = cells[value.Index].IsEmpty || times.TryReadOwn(cells, value.Column, sensor.Order, out time);
            if (!isTimed || !values.Add(sensor, time, cells[value.Index], Status.Good))
            {
                return false;
            }
        }

        return true;
    }

    private bool AddExact(FileSensor sensor, SampleTime time, int column, uint status)
    {
        ReadOnlySpan<char> cell = cells.Untrimmed(column);
        ReadOnlySpan<char> text = Spreadsheets.FromText(cell);
        if (cells.IsQuoted(column) || text.Length < cell.Length || sensor.IsAlwaysText)
        {
            return values.AddText(sensor, time, text, status);
        }

        if (cell.IsEmpty || Numbers.TryPlain(cell, '.', out _) || bool.TryParse(cell, out _))
        {
            return values.AddExact(sensor, time, cell, status);
        }

        return values.AddWord(sensor, time, cell, status);
    }
}
