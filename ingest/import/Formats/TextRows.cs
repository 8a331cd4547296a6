using SciTS.Core;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Formats;

/// <summary>
/// Turns the cells of a text table's row into samples. A method that returns false has rejected the row.
/// </summary>
internal sealed class TextRows
{
    private readonly Reading reading;
    private readonly Cells cells;
    private readonly ValueCells values;
    private readonly Columns columns;
    private readonly RowTimes times;
    private readonly RowSensors sensors;
    private readonly RowWidths widths;
    private readonly WinCcLog? winCc;
    private readonly RowOrder markerOrder = new();
    private readonly int sensorColumn;

    // The answer of 'scits query raw' is read as it stands.
    private readonly bool isOwnExport;

    public TextRows(Reading reading, TableHead head, Cells cells, ValueCells values)
    {
        this.reading = reading;
        this.cells = cells;
        this.values = values;
        winCc = WinCcLog.IsOne(head.Headings) ? new WinCcLog(reading, head.Headings) : null;
        TableColumn[] all = head.Columns(reading.Options);
        all.ElementAtOrDefault(winCc?.FineColumn ?? -1)?.Role = Role.Reserved;
        Array.Find(all, column => head.IsToa5 && column.Heading == "RECORD")?.Role = Role.LeftOut;
        columns = new Columns(reading, all, head.Preamble);
        times = new RowTimes(reading, columns.Times, head.Preamble);
        sensors = new RowSensors(reading, columns);
        widths = new RowWidths(reading, columns, head.Separator);
        sensorColumn = columns.Sensor?.Index ?? -1;
        isOwnExport =
            head is { Separator: ',', HeaderLine: 1, Headings: ["time", "sensor", "value", "status"] }
            && reading.Options.Columns is null;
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

        reading.PassOver("$RT_ marker");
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
            isOwnExport && !cells.IsQuoted(TimeColumn) && cells.Untrimmed(columns.All.Length - 1) is not [' ', ..];
        ReadOnlySpan<char> name = exact ? cells.Untrimmed(sensorColumn) : cells[sensorColumn];
        if (isOwnExport)
        {
            name = Spreadsheets.FromText(name);
        }

        if (winCc is not null && WinCcLog.IsOff(name))
        {
            bool timed = times.TryRead(cells, markerOrder, winCc.FineTime(cells), out Moment off);
            winCc.WentOff(timed ? off.Utc : null);
            return timed;
        }

        if (sensorColumn >= 0 && name.IsEmpty)
        {
            return reading.Reject("it names no sensor");
        }

        FileSensor[] ofRow = sensors.Of(cells, name);
        return LastCellIsWhole(ofRow[^1])
            && (columns.Times.Pairs.Count > 0 ? ReadPairs(ofRow) : ReadValues(ofRow, exact));
    }

    public void Finish()
    {
        widths.Finish();
        times.Finish();
    }

    // A closing quote shows that a cell is whole. A value that an empty cell still lacks is new at the next import.
    private bool LastCellIsWhole(FileSensor sensor)
    {
        int last = cells.Count - 1;
        bool matters = last < columns.All.Length && columns.All[last].Role is not (Role.LeftOut or Role.Reserved);
        if (
            !matters
            || cells.IsQuoted(last)
            || (cells[last].IsEmpty && columns.All[last].Role is Role.Other or Role.Named or Role.Value)
        )
        {
            return true;
        }

        return sensor.LastCells.Accepts(reading, cells[last], sensor);
    }

    private bool ReadValues(FileSensor[] ofRow, bool exact)
    {
        FileSensor first = ofRow[0];
        uint status = Status.Good;
        if (
            !times.TryRead(cells, first.Order, winCc?.FineTime(cells), out Moment time)
            || !columns.TagCheck.Accepts(cells, first, time.Utc)
            || (columns.Status is { } column && !StatusCells.TryRead(reading, cells[column.Index], column, out status))
        )
        {
            return false;
        }

        winCc?.Recorded(time.Utc);
        for (int at = 0; at < ofRow.Length; at++)
        {
            ValueColumn value = columns.Values[at];
            bool hasUnit = columns.Unit is not null && (value.Column.Role == Role.Value || ofRow.Length == 1);
            bool added = exact
                ? AddExact(ofRow[at], time, value.Index, status)
                : values.Add(ofRow[at], time, cells[value.Index], status, hasUnit ? cells[columns.Unit!.Index] : []);
            if (!added)
            {
                return false;
            }
        }

        return true;
    }

    private bool ReadPairs(FileSensor[] ofRow)
    {
        foreach ((FileSensor sensor, ValueColumn value) in ofRow.Zip(columns.Values))
        {
            // A channel that ends before the others leaves its time empty too.
            Moment time = default;
            bool isTimed = cells[value.Index].IsEmpty || times.TryReadOwn(cells, value.Column, sensor.Order, out time);
            if (!isTimed || !values.Add(sensor, time, cells[value.Index], Status.Good))
            {
                return false;
            }
        }

        return true;
    }

    private bool AddExact(FileSensor sensor, Moment time, int column, uint status)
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
