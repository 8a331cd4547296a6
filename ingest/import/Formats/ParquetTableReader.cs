using Parquet;
using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Reads a long or wide Parquet table, and the answer of <c>scits query raw</c>.</summary>
internal sealed class ParquetTableReader : IRowReader, IRowCells
{
    // Our own export has these columns beside "value". The one that is not null holds the exact value.
    private static readonly string[] ExactColumns = ["integer", "boolean", "text"];

    private const int HeadRows = 500;

    private readonly ReadContext context;
    private readonly ParquetReader file;
    private readonly ParquetColumn[] all;
    private readonly int[] exact = [];
    private readonly TableSchema columns;
    private readonly RowTimes times;
    private readonly RowSensors sensors;
    private readonly SentinelValues sentinels;
    private int nextGroup;
    private int rows;
    private int row;

    private ParquetTableReader(ReadContext context)
    {
        this.context = context;
        sentinels = new SentinelValues(context);
        context.LineWord = "row";
        file = Decode(() =>
            ParquetReader.CreateAsync(context.File.ReadSeekable(), leaveStreamOpen: false).GetAwaiter().GetResult()
        );
        ParquetColumn[] declared = Decode(() =>
            Array.ConvertAll(file.Schema.DataFields, one => new ParquetColumn(one))
        );
        all = [.. declared.Where(column => column.IsReadable && !context.Options.IgnoredColumns.Contains(column.Name))];
        context.Note("a Parquet file");
        if (all.Length < declared.Length)
        {
            context.Note(
                "columns left out as nested, of an unknown type or ignored: "
                    + $"{MessageText.List([.. declared.Except(all).Select(column => column.Name)])}"
            );
        }

        bool loaded = LoadGroup();
        string[] headings = Array.ConvertAll(all, column => column.Name);
        if (headings.Contains("value") && headings.Contains("sensor"))
        {
            exact = [.. ExactColumns.Select(name => Array.IndexOf(headings, name)).Where(at => at >= 0)];
        }

        TableColumn[] table = [.. all.Select((column, index) => TableColumnOf(column, index, loaded))];
        foreach (int index in exact)
        {
            table[index].Role = Role.Reserved;
        }

        columns = new TableSchema(context, table, new Preamble([]));
        times = new RowTimes(context, columns.Times, new Preamble([]));
        sensors = new RowSensors(context, columns);
    }

    /// <summary>The cell as text. A timestamp is written in full, unless it is the date beside a time of day.</summary>
    public ReadOnlySpan<char> this[int column]
    {
        get
        {
            ParquetColumn source = all[column];
            if (!IsFullTimestamp(column) || source[row] is not { Kind: ValueKind.Integer } time)
            {
                return source.Text(row);
            }

            ReadOnlySpan<char> text = Timestamps.Format((long)time.Integer);
            return source.IsLocal ? text.TrimEnd('Z') : text;
        }
    }

    public static IRowReader? TryOpen(ReadContext context, FileStart start)
    {
        if (!start.Bytes.AsSpan().StartsWith("PAR1"u8))
        {
            return null;
        }

        return new ParquetTableReader(context);
    }

    public bool ReadRow()
    {
        if (row == rows && !LoadGroup())
        {
            times.Finish();
            return false;
        }

        context.Line++;
        if (ReadCells())
        {
            context.KeepRow();
        }

        row++;
        return true;
    }

    public void Dispose() => file.DisposeAsync().AsTask().GetAwaiter().GetResult();

    private bool IsFullTimestamp(int column)
    {
        if (!all[column].IsTime)
        {
            return false;
        }

        bool isDateBesideClock = column == columns.Times.Main.Index && !times.IsInOneColumn;
        return !isDateBesideClock && all[column].Shape(loaded: true) == Shape.DateAndTime;
    }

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
        ReadOnlySpan<char> name = [];
        if (columns.Sensor is not null)
        {
            name = all[columns.Sensor.Index].Text(row);
            if (name.IsEmpty)
            {
                return context.Reject("it names no sensor");
            }
        }

        uint status = Status.Good;
        SampleTime time = default;
        FileSensor[] rowSensors = sensors.Of(this, name);
        if (columns.Times.Pairs.Count == 0)
        {
            if (!TryTime(rowSensors[0].Order, out time) || !columns.TagCheck.Accepts(this, rowSensors[0], time.Utc))
            {
                return false;
            }
        }

        if (columns.Status is { } column && !StatusParser.TryRead(context, this[column.Index], column, out status))
        {
            return false;
        }

        for (int at = 0; at < rowSensors.Length; at++)
        {
            if (!Add(rowSensors[at], columns.Values[at].Column, time, status))
            {
                return false;
            }
        }

        return true;
    }

    private SampleValue? ValueOf(TableColumn column)
    {
        if (column.Role == Role.Value)
        {
            foreach (int other in exact)
            {
                if (all[other][row] is { } value)
                {
                    return value;
                }
            }
        }

        return all[column.Index][row];
    }

    private bool Add(FileSensor sensor, TableColumn column, SampleTime time, uint status)
    {
        if (ValueOf(column) is not { } value || sentinels.IsMissing(value))
        {
            context.AddMissing();
            return true;
        }

        if (value.Utf8?.Length > ImportLimits.RowCharacters)
        {
            return context.Reject($"a text is longer than {ImportLimits.RowCharacters:N0} bytes");
        }

        if (columns.Times.Pairs.Count > 0 && !times.TryReadOwn(this, column, sensor.Order, out time))
        {
            return false;
        }

        if (
            columns.Unit is not null
            && column.Role == Role.Value
            && !RowUnits.TryConvert(context, sensor, this[columns.Unit.Index], ref value)
        )
        {
            return false;
        }

        context.Add(sensor, time, value, status);
        return true;
    }

    private bool TryTime(RowOrder order, out SampleTime time)
    {
        ParquetColumn column = all[columns.Times.Main.Index];
        if (!column.IsTime || !times.IsInOneColumn)
        {
            return times.TryRead(this, order, finerTime: null, out time);
        }

        time = default;
        if (column[row] is not { Kind: ValueKind.Integer } value)
        {
            return context.Reject("it has no time in the years 1678 to 2261");
        }

        time = SampleTime.At((long)value.Integer);
        if (column.IsLocal && !times.Main.Clock.TryToUtc(time.Utc, order, out time))
        {
            return false;
        }

        return times.TryFinish(this, text: [], ref time);
    }

    /// <summary>Loads the next row group that has rows. False if there is none.</summary>
    private bool LoadGroup()
    {
        row = 0;
        rows = 0;
        while (rows == 0 && nextGroup < file.RowGroupCount)
        {
            using ParquetRowGroupReader group = Decode(() => file.OpenRowGroupReader(nextGroup));
            RefuseUnreadable(group);
            rows = Decode(() => LoadColumns(group));
            nextGroup++;
        }

        return rows > 0;
    }

    private int LoadColumns(ParquetRowGroupReader group)
    {
        if (group.RowCount == 0)
        {
            return 0;
        }

        foreach (ParquetColumn column in all)
        {
            column.Load(group);
        }

        return checked((int)(uint)group.RowCount);
    }

    private void RefuseUnreadable(ParquetRowGroupReader group)
    {
        long maxRows = ImportLimits.RowGroupCells / Math.Max(1, all.Length);
        if (group.RowCount > maxRows || group.RowGroup.TotalByteSize > ImportLimits.RowGroupBytes)
        {
            throw new InputException(
                $"{context.File.Name} has a row group of more than {ImportLimits.RowGroupCells:N0} cells "
                    + $"or {ImportLimits.RowGroupBytes >> 20:N0} MiB.",
                "Write it with smaller row groups, such as with row_group_size=100_000 in pandas."
            );
        }

        if (Array.Find(all, column => column.WouldBeMisread(group)) is { } flags)
        {
            throw new InputException(
                $"{context.File.Name}: the booleans of {MessageText.Quote(flags.Name)} are run-length encoded, "
                    + "which the import cannot read.",
                $"Write the file with data_page_version='1.0', or pass --ignore {MessageText.Quote(flags.Name)}."
            );
        }
    }

    // The library can throw any type of exception for a damaged file.
    private T Decode<T>(Func<T> read)
    {
        try
        {
            return read();
        }
        catch (Exception error) when (error is not ScitsException)
        {
            throw new InputException(
                $"{context.File.Name} cannot be read as Parquet: {error.Message}",
                "Check that it is whole, or export it again."
            );
        }
    }
}
