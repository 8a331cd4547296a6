using Parquet;
using SciTS.Core;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Reads a long or wide Parquet table, and the answer of <c>scits query raw</c>.</summary>
internal sealed class ParquetTableReader : IRowReader, IRowCells
{
    // Beside "value", the one of these that is not null holds the exact value.
    private static readonly string[] ExactColumns = ["integer", "boolean", "text"];

    private const int HeadRows = 500;

    private readonly Reading reading;
    private readonly ParquetReader file;
    private readonly ParquetColumn[] all;
    private readonly int[] exact;
    private readonly Columns columns;
    private readonly RowTimes times;
    private readonly RowSensors sensors;
    private readonly MarkerValues markers;
    private int nextGroup;
    private int rows;
    private int row;

    public ParquetTableReader(Reading reading)
    {
        this.reading = reading;
        markers = new MarkerValues(reading);
        reading.LineWord = "row";
        file = Decode(() =>
            ParquetReader.CreateAsync(reading.File.ReadSeekable(), leaveStreamOpen: false).GetAwaiter().GetResult()
        );
        ParquetColumn[] declared = Decode(() =>
            Array.ConvertAll(file.Schema.DataFields, one => new ParquetColumn(one))
        );
        all = [.. declared.Where(column => column.IsReadable && !reading.Options.IgnoredColumns.Contains(column.Name))];
        reading.Note("a Parquet file");
        if (all.Length < declared.Length)
        {
            reading.Note(
                "columns left out as nested, of an unknown type or ignored: "
                    + $"{Words.List([.. declared.Except(all).Select(column => column.Name)])}"
            );
        }

        bool loaded = LoadGroup();
        string[] headings = Array.ConvertAll(all, column => column.Name);
        exact =
            headings.Contains("value") && headings.Contains("sensor")
                ? [.. ExactColumns.Select(name => Array.IndexOf(headings, name)).Where(at => at >= 0)]
                : [];
        TableColumn[] table = [.. all.Select((column, index) => TableColumnOf(column, index, loaded))];
        foreach (int index in exact)
        {
            table[index].Role = Role.Reserved;
        }

        columns = new Columns(reading, table, new Preamble([]));
        times = new RowTimes(reading, columns.Times, new Preamble([]));
        sensors = new RowSensors(reading, columns);
    }

    /// <summary>
    /// A timestamp is spelt in full, with its zone if it has one, unless it is the date beside a time of day.
    /// </summary>
    public ReadOnlySpan<char> this[int column]
    {
        get
        {
            if (
                all[column] is { IsTime: true } times
                && !(column == columns.Times.Main.Index && !this.times.IsInOneColumn)
                && times.Shape(loaded: true) == Shape.DateAndTime
                && times[row] is { Kind: ValueKind.Integer } time
            )
            {
                return Timestamps.Format((long)time.Integer).AsSpan(..^(times.IsLocal ? 1 : 0));
            }

            return all[column].Text(row);
        }
    }

    public bool ReadRow()
    {
        if (row == rows && !LoadGroup())
        {
            times.Finish();
            return false;
        }

        reading.Line++;
        if (ReadCells())
        {
            reading.KeepRow();
        }

        row++;
        return true;
    }

    public void Dispose() => file.DisposeAsync().AsTask().GetAwaiter().GetResult();

    private TableColumn TableColumnOf(ParquetColumn column, int index, bool loaded)
    {
        string Cell(int at)
        {
            if (column.IsTime && column[at] is { Kind: ValueKind.Integer } time)
            {
                return Timestamps.Format((long)time.Integer);
            }

            return column.Text(at).ToString();
        }
        string[] cells = [.. Enumerable.Range(0, Math.Min(rows, HeadRows)).Select(Cell)];
        return new TableColumn(index, column.Name, cells) { Shape = column.Shape(loaded) };
    }

    private bool ReadCells()
    {
        ReadOnlySpan<char> name = columns.Sensor is null ? [] : all[columns.Sensor.Index].Text(row);
        if (columns.Sensor is not null && name.IsEmpty)
        {
            return reading.Reject("it names no sensor");
        }

        uint status = Status.Good;
        Moment time = default;
        FileSensor[] ofRow = sensors.Of(this, name);
        bool isTimed =
            columns.Times.Pairs.Count > 0
            || (TryTime(ofRow[0].Order, out time) && columns.TagCheck.Accepts(this, ofRow[0], time.Utc));
        if (
            !isTimed
            || (columns.Status is { } column && !StatusCells.TryRead(reading, this[column.Index], column, out status))
        )
        {
            return false;
        }

        for (int at = 0; at < ofRow.Length; at++)
        {
            if (!Add(ofRow[at], columns.Values[at].Column, time, status))
            {
                return false;
            }
        }

        return true;
    }

    private bool Add(FileSensor sensor, TableColumn column, Moment time, uint status)
    {
        SampleValue? found = null;
        foreach (int other in column.Role == Role.Value ? exact : [])
        {
            found ??= all[other][row];
        }

        if ((found ?? all[column.Index][row]) is not { } value || markers.IsMissing(value))
        {
            reading.AddMissing();
            return true;
        }

        if (value.Utf8?.Length > ImportLimits.RowCharacters)
        {
            return reading.Reject($"a text is longer than {ImportLimits.RowCharacters:N0} bytes");
        }

        ReadOnlySpan<char> unit = columns.Unit is not null && column.Role == Role.Value ? this[columns.Unit.Index] : [];
        if (
            (columns.Times.Pairs.Count > 0 && !times.TryReadOwn(this, column, sensor.Order, out time))
            || !UnitCells.TryConvert(reading, sensor, unit, ref value)
        )
        {
            return false;
        }

        reading.Add(sensor, time, value, status);
        return true;
    }

    private bool TryTime(RowOrder order, out Moment time)
    {
        ParquetColumn column = all[columns.Times.Main.Index];
        if (!column.IsTime || !times.IsInOneColumn)
        {
            return times.TryRead(this, order, finer: null, out time);
        }

        time = default;
        if (column[row] is not { Kind: ValueKind.Integer } value)
        {
            return reading.Reject("it has no time in the years 1678 to 2261");
        }

        time = Moment.At((long)value.Integer);
        return (!column.IsLocal || times.Main.Clock.TryPlace(time.Utc, order, out time))
            && times.TryFinish(this, text: [], ref time);
    }

    private bool LoadGroup()
    {
        for ((row, rows) = (0, 0); rows == 0 && nextGroup < file.RowGroupCount; nextGroup++)
        {
            using ParquetRowGroupReader group = Decode(() => file.OpenRowGroupReader(nextGroup));
            if (
                group.RowCount > ImportLimits.RowGroupCells / Math.Max(1, all.Length)
                || group.RowGroup.TotalByteSize > ImportLimits.RowGroupBytes
            )
            {
                throw new InputException(
                    $"{reading.File.Name} has a row group of more than {ImportLimits.RowGroupCells:N0} cells "
                        + $"or {ImportLimits.RowGroupBytes >> 20:N0} MiB.",
                    "Write it with smaller row groups, such as with row_group_size=100_000 in pandas."
                );
            }

            if (Array.Find(all, column => column.WouldBeMisread(group)) is { } flags)
            {
                throw new InputException(
                    $"{reading.File.Name}: the booleans of {Words.Quote(flags.Name)} are run-length encoded, "
                        + "which the import cannot read.",
                    $"Write the file with data_page_version='1.0', or pass --ignore {Words.Quote(flags.Name)}."
                );
            }

            rows = Decode(() =>
            {
                Array.ForEach(group.RowCount == 0 ? [] : all, column => column.Load(group));
                return checked((int)(uint)group.RowCount);
            });
        }

        return rows > 0;
    }

    // The library has no exception of its own for a damaged file: it fails wherever the damage leads it.
    private T Decode<T>(Func<T> read)
    {
        try
        {
            return read();
        }
        catch (Exception error) when (error is not ScitsException)
        {
            throw new InputException(
                $"{reading.File.Name} cannot be read as Parquet: {error.Message}",
                "Check that it is whole, or export it again."
            );
        }
    }
}
