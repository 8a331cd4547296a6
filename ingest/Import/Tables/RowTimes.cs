using SciTS.Core;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Puts a row's time together from the columns that hold its parts. A method that returns false has rejected the row.</summary>
internal sealed class RowTimes
{
    private readonly Reading reading;
    private readonly Columns columns;
    private readonly string[] headings;
    private readonly OtherTimes[] others;
    private readonly Dictionary<int, TimeCells> paired;

    /// <param name="units">The units row, or nothing.</param>
    public RowTimes(Reading reading, Columns columns, string[] headings, string[] units)
    {
        (this.reading, this.columns, this.headings) = (reading, columns, headings);
        string Title(int column) =>
            Headings.AsUnit(units.ElementAtOrDefault(column) ?? "") is { } unit ? $"{headings[column]} ({unit})" : headings[column];
        TimeCells CellsOf(int column, int clock) =>
            new(reading, TimeHeading.ZoneOf(reading, Title(column)) ?? (clock < 0 ? null : TimeHeading.ZoneOf(reading, Title(clock))))
            {
                StatedUnit = clock < 0 ? TimeHeading.UnitOf(Title(column)) : null,
            };

        Main = CellsOf(columns.Time, columns.Clock);
        paired = columns.Pairs.Values.Distinct().ToDictionary(column => column, column => column == columns.Time ? Main : CellsOf(column, -1));
        others = Array.ConvertAll(columns.OtherTimes, column => new OtherTimes(reading, column, Title(column), headings[columns.Time]));
    }

    public TimeCells Main { get; }

    /// <param name="finer">See <see cref="TimeCells.TryRead"/>.</param>
    public bool TryRead(IRowCells cells, RowOrder order, long? finer, out Moment time)
    {
        time = default;
        ReadOnlySpan<char> text = cells[columns.Time];
        foreach (int part in columns.TimeParts)
        {
            if (cells[part].IsEmpty)
            {
                return reading.Reject(part == columns.Clock ? "it has no time of day" : $"it has nothing in {Words.Quote(headings[part])}");
            }

            text = string.Concat(text, " ", cells[part]);
        }

        return Main.TryRead(text, order, finer, out time) && TryFinish(cells, text, ref time);
    }

    /// <summary>Reads the time of a value that has a time column of its own.</summary>
    public bool TryReadOwn(IRowCells cells, int value, RowOrder order, out Moment time) =>
        paired[columns.Pairs[value]].TryRead(cells[columns.Pairs[value]], order, finer: null, out time);

    /// <summary>Adds the fraction of a second, and compares the time columns that are left out.</summary>
    public bool TryFinish(IRowCells cells, ReadOnlySpan<char> text, ref Moment time)
    {
        if (columns.Fraction is var (column, unit))
        {
            const long Second = Timestamps.NanosecondsPerSecond;
            bool fits = Numbers.TryExact(cells[column], out decimal count) && count >= 0 && count < Second / unit;
            (long fraction, long own) = (fits ? (long)(count * unit) : 0, ((time.Utc % Second) + Second) % Second);
            if (!fits || (own != 0 && Math.Abs(own - fraction) >= unit))
            {
                return reading.Reject(
                    $"{Words.Quote(cells[column])} in {Words.Quote(headings[column])} is not its time's fraction of a second",
                    $"If that column is no part of the time, rename it or pass --ignore {Words.Quote(headings[column])}."
                );
            }

            time = own != 0 ? time : new Moment(time.Utc + fraction, time.Written + fraction);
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

    public void NoteSpellings()
    {
        foreach (TimeCells times in paired.Values.Prepend(Main))
        {
            times.NoteSpellings();
        }
    }
}
