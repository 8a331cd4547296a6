using SciTS.Core;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Puts a row's time together from its columns. A method that returns false has rejected the row.</summary>
internal sealed class RowTimes
{
    private readonly Reading reading;
    private readonly TimeColumns columns;
    private readonly TableColumn[] texts;
    private readonly TableColumn[] numbers;
    private readonly TableColumn[] suffixes;
    private readonly TableColumn? fraction;
    private readonly OtherTimes[] others;
    private readonly Dictionary<TableColumn, TimeCells> paired;

    public RowTimes(Reading reading, TimeColumns columns, Preamble preamble)
    {
        this.reading = reading;
        this.columns = columns;
        TableColumn[] parts = columns.Parts;
        texts = Array.FindAll(parts, part => part.Role is Role.Time or Role.TimeOfDay);
        numbers = Array.FindAll(parts, part => part.Role is >= Role.Year and <= Role.HourAndMinute);
        suffixes = Array.FindAll(parts, part => part.Role is Role.HalfOfDay or Role.Zone);
        fraction = Array.Find(parts, part => part.Role >= Role.Milliseconds);
        IsInOneColumn = texts.Length == 1 && numbers.Length == 0;
        Main = IsInOneColumn ? CellsOf(columns.Main, preamble) : new TimeCells(reading, ZoneOf([.. texts, .. numbers]));
        paired = columns
            .Pairs.Values.Distinct()
            .ToDictionary(column => column, column => column == columns.Main ? Main : CellsOf(column, preamble));
        others = Array.ConvertAll(columns.Others, column => new OtherTimes(reading, column, columns.Main.Heading));
    }

    public TimeCells Main { get; }

    /// <summary>Whether the date and the time of day share a column.</summary>
    public bool IsInOneColumn { get; }

    /// <param name="finer">See <see cref="TimeCells.TryRead"/>.</param>
    public bool TryRead(IRowCells cells, RowOrder order, long? finer, out Moment time)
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

        return Main.TryRead(text, order, finer, out time) && TryFinish(cells, text, ref time);
    }

    /// <summary>Reads the time of a value that has a time column of its own.</summary>
    public bool TryReadOwn(IRowCells cells, TableColumn value, RowOrder order, out Moment time)
    {
        TableColumn own = columns.Pairs[value];
        return paired[own].TryRead(cells[own.Index], order, finer: null, out time);
    }

    /// <summary>Adds the fraction of a second, and compares the time columns that are left out.</summary>
    public bool TryFinish(IRowCells cells, ReadOnlySpan<char> text, ref Moment time)
    {
        if (fraction is not null && !TryAddFraction(fraction, cells[fraction.Index], ref time))
        {
            return false;
        }

        foreach (OtherTimes other in others)
        {
            if (!other.Agrees(cells, text, time))
            {
                return false;
            }
        }

        return true;
    }

    /// <summary>To be called at the file's end.</summary>
    public void Finish()
    {
        foreach (TimeCells times in paired.Values.Prepend(Main))
        {
            times.Finish(columns.Main.Title);
        }
    }

    private StatedZone? ZoneOf(TableColumn[] parts) =>
        parts.Select(part => TimeHeading.ZoneOf(reading, part.Title)).FirstOrDefault(zone => zone is not null);

    private TimeCells CellsOf(TableColumn column, Preamble preamble)
    {
        var cells = new TimeCells(reading, ZoneOf([column])) { StatedUnit = TimeHeading.UnitOf(column.Title) };
        cells.Elapsed = new TimeOrigin(reading, column, cells, preamble).Find();
        return cells;
    }

    private string? Join(IRowCells cells)
    {
        string? text = "";
        foreach (TableColumn part in texts)
        {
            text = Append(text, part, cells[part.Index]);
        }

        if (text is not null && numbers.Length > 0)
        {
            string? spelt = CalendarColumns.Spell(reading, numbers, cells);
            if (spelt is null)
            {
                return null;
            }

            text = numbers[0].Role == Role.Year ? $"{spelt} {text}".TrimEnd() : $"{text} {spelt}";
        }

        foreach (TableColumn part in suffixes)
        {
            text = Append(text, part, cells[part.Index]);
        }

        return text;
    }

    private string? Append(string? text, TableColumn part, ReadOnlySpan<char> cell)
    {
        if (text is null)
        {
            return null;
        }

        if (cell.IsEmpty)
        {
            reading.Reject(part == columns.Main ? "it has no time" : $"it has nothing in {part.Label}");
            return null;
        }

        if (text == "")
        {
            return cell.ToString();
        }

        bool lacksSign = part.Role == Role.Zone && char.IsAsciiDigit(cell[0]);
        return string.Concat(text, lacksSign ? " +" : " ", cell);
    }

    private bool TryAddFraction(TableColumn column, ReadOnlySpan<char> cell, ref Moment time)
    {
        const long Second = Timestamps.NanosecondsPerSecond;
        long unit = column.Role switch
        {
            Role.Milliseconds => 1_000_000,
            Role.Microseconds => 1000,
            Role.Fraction => Second,
            _ => 1,
        };
        bool fits = Numbers.TryExact(cell, out decimal count) && count >= 0 && count < Second / unit;
        long added = fits ? (long)(count * unit) : 0;
        long own = ((time.Utc % Second) + Second) % Second;
        if (!fits || (own != 0 && Math.Abs(own - added) >= Math.Min(unit, 1_000_000)))
        {
            string flag = NamedColumns.Flag(reading.Options, column.Index, NamedColumns.SensorEntry(column));
            return reading.Reject(
                $"{Words.Quote(cell)} in {column.Label} is not its time's fraction of a second",
                $"If that column is a sensor, pass {flag}."
            );
        }

        if (own == 0)
        {
            time = new Moment(time.Utc + added, time.Written + added);
        }

        return true;
    }
}
