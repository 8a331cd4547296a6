using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Puts a row's time together from its columns. A method that returns false has rejected the row.</summary>
internal sealed class RowTimes
{
    private readonly ReadContext context;
    private readonly TimeColumns columns;
    private readonly TableColumn[] texts;
    private readonly TableColumn[] numbers;
    private readonly TableColumn[] suffixes;
    private readonly TableColumn? fraction;
    private readonly RedundantTimeColumn[] others;
    private readonly Dictionary<TableColumn, TimeParser> paired = [];

    public RowTimes(ReadContext context, TimeColumns columns, Preamble preamble)
    {
        this.context = context;
        this.columns = columns;
        TableColumn[] parts = columns.Parts;
        texts = Array.FindAll(parts, part => part.Role is Role.Time or Role.TimeOfDay);
        numbers = Array.FindAll(parts, part => part.Role is >= Role.Year and <= Role.HourAndMinute);
        suffixes = Array.FindAll(parts, part => part.Role is Role.HalfOfDay or Role.Zone);
        fraction = Array.Find(parts, part => part.Role >= Role.Milliseconds);
        IsInOneColumn = texts.Length == 1 && numbers.Length == 0;
        Main = IsInOneColumn
            ? CellsOf(columns.Main, preamble)
            : new TimeParser(context, ZoneOf([.. texts, .. numbers]));
        foreach (TableColumn column in columns.Pairs.Values.Distinct())
        {
            paired[column] = column == columns.Main ? Main : CellsOf(column, preamble);
        }

        others = Array.ConvertAll(columns.Others, column => new RedundantTimeColumn(
            context,
            column,
            columns.Main.Heading
        ));
    }

    public TimeParser Main { get; }

    /// <summary>Whether the date and the time of day share a column.</summary>
    public bool IsInOneColumn { get; }

    /// <param name="finerTime">See <see cref="TimeParser.TryRead"/>.</param>
    public bool TryRead(IRowCells cells, RowOrder order, long? finerTime, out SampleTime time)
    {
        time = default;
        ReadOnlySpan<char> text = cells[columns.Main.Index];
        if (!IsInOneColumn || suffixes.Length > 0)
        {
            if (Join(cells) is not { } joined)
            {
                return false;
            }

            text = joined;
        }

        return Main.TryRead(text, order, finerTime, out time) && TryFinish(cells, text, ref time);
    }

    /// <summary>Reads the time of a value that has a time column of its own.</summary>
    public bool TryReadOwn(IRowCells cells, TableColumn value, RowOrder order, out SampleTime time)
    {
        TableColumn own = columns.Pairs[value];
        return paired[own].TryRead(cells[own.Index], order, finerTime: null, out time);
    }

    /// <summary>Adds the fraction of a second, and compares the time columns that are left out.</summary>
    public bool TryFinish(IRowCells cells, ReadOnlySpan<char> text, ref SampleTime time)
    {
        if (fraction is not null && !TryAddFraction(fraction, cells[fraction.Index], ref time))
        {
            return false;
        }

        foreach (RedundantTimeColumn other in others)
        {
            if (!other.Agrees(cells, text, time))
            {
                return false;
            }
        }

        return true;
    }

    /// <summary>Call at the end of the file.</summary>
    public void Finish()
    {
        foreach (TimeParser times in paired.Values.Prepend(Main))
        {
            times.Finish(columns.Main.Title);
        }
    }

    private StatedZone? ZoneOf(TableColumn[] parts)
    {
        foreach (TableColumn part in parts)
        {
            if (TimeHeading.ZoneOf(context, part.Title) is { } zone)
            {
                return zone;
            }
        }

        return null;
    }

    private TimeParser CellsOf(TableColumn column, Preamble preamble)
    {
        var cells = new TimeParser(context, ZoneOf([column])) { StatedUnit = TimeHeading.UnitOf(column.Title) };
        cells.Elapsed = new TimeOrigin(context, column, cells, preamble).Find();
        return cells;
    }

    /// <summary>Joins the parts of the row's time into one text. Null if it has rejected the row.</summary>
    private string? Join(IRowCells cells)
    {
        string text = "";
        if (!TryAppend(texts, cells, ref text))
        {
            return null;
        }

        if (numbers.Length > 0)
        {
            string? formatted = CalendarColumns.Format(context, numbers, cells);
            if (formatted is null)
            {
                return null;
            }

            bool numbersAreDate = numbers[0].Role == Role.Year;
            text = numbersAreDate ? $"{formatted} {text}".TrimEnd() : $"{text} {formatted}";
        }

        if (!TryAppend(suffixes, cells, ref text))
        {
            return null;
        }

        return text;
    }

    private bool TryAppend(TableColumn[] parts, IRowCells cells, ref string text)
    {
        foreach (TableColumn part in parts)
        {
            ReadOnlySpan<char> cell = cells[part.Index];
            if (cell.IsEmpty)
            {
                return context.Reject(part == columns.Main ? "it has no time" : $"it has nothing in {part.Label}");
            }

            if (text == "")
            {
                text = cell.ToString();
            }
            else if (part.Role == Role.Zone && char.IsAsciiDigit(cell[0]))
            {
                text = string.Concat(text, " +", cell);
            }
            else
            {
                text = string.Concat(text, " ", cell);
            }
        }

        return true;
    }

    private bool RejectFraction(TableColumn column, ReadOnlySpan<char> cell)
    {
        string flag = ColumnOptions.Flag(context.Options, column.Index, ColumnOptions.SensorEntry(column));
        return context.Reject(
            $"{MessageText.Quote(cell)} in {column.Label} is not its time's fraction of a second",
            $"If that column is a sensor, pass {flag}."
        );
    }

    private bool TryAddFraction(TableColumn column, ReadOnlySpan<char> cell, ref SampleTime time)
    {
        const long Second = Timestamps.NanosecondsPerSecond;
        long unit = Second / TimeColumns.UnitsInSecond(column.Role);
        if (!Numbers.TryExact(cell, out decimal count) || count < 0 || count >= Second / unit)
        {
            return RejectFraction(column, cell);
        }

        long added = (long)(count * unit);
        long own = ((time.Utc % Second) + Second) % Second;
        if (own == 0)
        {
            time = new SampleTime(time.Utc + added, time.Written + added);
            return true;
        }

        // The time has a fraction already, so the column must repeat it.
        if (Math.Abs(own - added) >= Math.Min(unit, 1_000_000))
        {
            return RejectFraction(column, cell);
        }

        return true;
    }
}
