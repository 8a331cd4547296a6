using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Reads long and wide CSV, and the WinCC logs, TOA5 tables and answers of <c>scits query raw</c> that are kinds of it.</summary>
internal sealed partial class TextTableReader : IRowReader
{
    private readonly Reading reading;
    private readonly Lines lines;
    private readonly TableHead head;
    private readonly Cells cells;
    private readonly Columns columns;
    private readonly RowTimes times;
    private readonly ValueCells values;
    private readonly WinCcLog? winCc;
    private readonly FileSensor[] wideSensors;
    private readonly RowOrder order = new();
    private readonly string statusHeading;
    private readonly bool isOwnExport;
    private int previousCount;
    private (long Count, long First) shortRows;

    // Lines of plain words are a footer if no row follows them.
    private readonly List<(long Line, string Text)> footer = [];

    public TextTableReader(Reading reading, Lines lines, TableHead head)
    {
        (this.reading, this.lines, this.head, cells) = (reading, lines, head, new Cells(head.Separator));
        winCc = WinCcLog.IsOne(head.Headings) ? new WinCcLog(reading, head.Headings) : null;
        isOwnExport = head is { Separator: ',', HeaderLine: 1, Headings: ["time", "sensor", "value", "status"] };
        NoteHead();

        reading.Line = head.HeaderLine;
        columns = new Columns(
            reading,
            head.Headings,
            head.Shapes,
            head.Units,
            head.FirstRow,
            winCc?.FineColumn ?? (head.IsToa5 ? Array.IndexOf(head.Headings, "RECORD") : -1)
        );
        times = new RowTimes(reading, columns, head.Headings, head.Units);
        values = new ValueCells(reading, pointIsUsual: head.Separator != ';') { NanIsMissing = head.IsToa5 };
        wideSensors = columns.Sensor < 0 ? Array.ConvertAll(columns.Values, column => columns.SensorOf(column, [])) : [];
        statusHeading = columns.Status < 0 ? "" : Headings.Key(head.Headings[columns.Status]);
        previousCount = head.Headings.Length;
        while (lines.Number < head.LastLine && lines.MoveNext()) { }
    }

    public bool ReadRow()
    {
        if (!lines.MoveNext())
        {
            Finish();
            return false;
        }

        Cells.Quotes quotes = cells.Split(lines);
        (reading.Line, reading.LineIsOpen) = (lines.Number, lines.IsOpen);

        // In our own export, a text may hold any character.
        bool isText = isOwnExport && cells.Untrimmed(columns.Values[0].Index).Contains('\0') && cells.Width() == head.Headings.Length;
        if (!(isText || NulBytes.LeaveWhole(reading, lines.Current)) || (quotes == Cells.Quotes.Fine && cells.Width() == 0) || PassesOver())
        {
            return true;
        }

        RejectFooter();
        if (IsWhole(quotes) && (columns.Pairs.Count > 0 ? ReadPairs() : ReadCells()))
        {
            reading.KeepRow();
            previousCount = cells.Count;
            if (cells.Count < head.Headings.Length)
            {
                shortRows = (shortRows.Count + 1, shortRows.Count == 0 ? lines.Number : shortRows.First);
            }
        }

        return true;
    }

    public void Dispose() => lines.Dispose();

    private void NoteHead()
    {
        string kind =
            head.IsToa5 ? "a TOA5 table"
            : winCc is null ? "a table"
            : "a WinCC log";
        string separator = head.Separator switch
        {
            '\t' => "tabs",
            ' ' => "blanks",
            var other => $"'{other}'",
        };
        string header = head.HeaderLine == 0 ? "with no header" : $"with its header in line {head.HeaderLine}";
        reading.Note($"{kind} separated by {separator}, {header}{(head.Units is [] ? "" : " and units below it")}");
    }

    private void Finish()
    {
        if (footer is [var first, ..])
        {
            reading.Line = first.Line;
            reading.PassOver("footer line", footer.Count);
        }

        if (shortRows.Count > 0)
        {
            reading.Note(
                $"{Words.Count(shortRows.Count, "row")} with fewer cells than the header, the first in line {shortRows.First}: "
                    + "the last cells are taken as empty; if one is missing further left, the values after it go to the wrong sensors"
            );
        }

        times.NoteSpellings();
        values.NoteMark();
        FileFormats.NoteEncoding(reading, lines);
    }

    /// <summary>Whether this line is something other than a row. One whose time has a digit in it is always a row.</summary>
    private bool PassesOver()
    {
        if (winCc is not null && WinCcLog.IsMarker(cells[columns.Sensor]))
        {
            reading.PassOver("$RT_ marker");
            return !WinCcLog.IsOff(cells[columns.Sensor]);
        }

        ReadOnlySpan<char> time = cells[columns.Time];
        bool isComment = cells[0] is ['#', ..] or ['/', '/', ..] or ['`', '`', '`', ..];
        if (time is [>= '0' and <= '9', ..] && !(isComment && cells[0] is [_, ' ', ..]))
        {
            return false;
        }

        string[] texts = cells.ToArray();
        string? kind =
            head.Preamble.Contains(lines.Current.Trim('\uFEFF').ToString()) || texts.SequenceEqual(head.Headings) ? "repeated header line"
            : isComment && (columns.Time == 0 || Shapes.Of(time) < Shape.Date) ? "comment line"
            : time.ContainsAnyInRange('0', '9') ? null
            : texts.Any(Summary().IsMatch) ? "summary row"
            : texts.All(text => text.AsSpan().IndexOfAnyExcept("-=+ ") < 0) ? "ruler"
            : null;
        if (kind is not null)
        {
            reading.PassOver(kind);
            return true;
        }

        if (texts.Length > 1 && !time.IsEmpty && time.Equals(head.Headings[columns.Time], StringComparison.OrdinalIgnoreCase) && !lines.IsOpen)
        {
            return !reading.Stop("a second header names other columns", "Split the file there, and import each part.");
        }

        bool isWords =
            Array.FindAll(texts, text => text != "") is [[var letter, ..] words]
            && char.IsLetter(letter)
            && Shapes.Of(words) == Shape.Text
            && footer.Count < ImportLimits.HeadLines;
        if (isWords)
        {
            footer.Add((lines.Number, Words.Quote(texts[^1])));
        }

        return isWords;
    }

    private void RejectFooter()
    {
        if (footer.Count == 0)
        {
            return;
        }

        reading.LineIsOpen = false;
        foreach ((long line, string text) in footer)
        {
            reading.Line = line;
            _ = reading.Reject($"{text} stands between the rows, and has no time");
        }

        footer.Clear();
        (reading.Line, reading.LineIsOpen) = (lines.Number, lines.IsOpen);
    }

    private bool IsWhole(Cells.Quotes quotes)
    {
        int expected = head.Headings.Length;
        if (quotes != Cells.Quotes.Fine)
        {
            return reading.Reject(quotes == Cells.Quotes.Unclosed ? "a quote is not closed" : "a cell goes on after its closing quote");
        }

        // Spreadsheets drop empty cells at a row's end. Between blanks, nothing shows which cell is the empty one.
        if (cells.Width() > expected || (cells.Count < expected && (head.Separator == ' ' || (lines.IsOpen && cells.Count < previousCount))))
        {
            return reading.Reject(
                $"it has {Words.Count(cells.Count, "cell")} where the header has {expected}",
                head.Separator == ',' && cells.Count > expected ? "Between commas, a number with a comma in it needs quotes." : null
            );
        }

        foreach (int column in columns.Unnamed)
        {
            if (!cells[column].IsEmpty)
            {
                return reading.Reject(
                    $"{Words.Quote(cells[column])} stands in column {column + 1}, which has no heading",
                    "Give that column a name."
                );
            }
        }

        return true;
    }

    private bool ReadCells()
    {
        // Our own export is read as it stands. A quoted cell there is text, unless a spreadsheet has quoted all of them.
        bool exact = isOwnExport && !cells.IsQuoted(columns.Time) && cells.Untrimmed(columns.Status) is not [' ', ..];
        ReadOnlySpan<char> key = exact ? cells.Untrimmed(columns.Sensor) : cells[columns.Sensor];
        key = isOwnExport ? Spreadsheets.FromText(key) : key;
        if (winCc is not null && WinCcLog.IsOff(key))
        {
            bool timed = TryTime(order, out Moment off);
            winCc.WentOff(timed ? off.Utc : null);
            return timed;
        }

        if (columns.Sensor >= 0 && key.IsEmpty)
        {
            return reading.Reject("it names no sensor");
        }

        uint status = Status.Good;
        FileSensor first = columns.Sensor < 0 ? wideSensors[0] : columns.SensorOf(columns.Values[0], key);
        if (
            !TryTime(first.Order, out Moment time)
            || (columns.Status >= 0 && !ValueCells.TryStatus(reading, cells[columns.Status], statusHeading, out status))
        )
        {
            return false;
        }

        if (columns.Unit >= 0 && !TakesUnit(first))
        {
            return false;
        }

        winCc?.Recorded(time.Utc);
        for (int at = 0; at < columns.Values.Length; at++)
        {
            int column = columns.Values[at].Index;
            FileSensor sensor =
                at == 0 ? first
                : columns.Sensor < 0 ? wideSensors[at]
                : columns.SensorOf(columns.Values[at], key);
            if (!(exact ? AddExact(sensor, time, column, status) : values.Add(sensor, time, cells[column], status)))
            {
                return false;
            }
        }

        return true;
    }

    private bool ReadPairs()
    {
        for (int at = 0; at < wideSensors.Length; at++)
        {
            // A channel that ends before the others leaves its time empty too.
            (FileSensor sensor, int column) = (wideSensors[at], columns.Values[at].Index);
            Moment time = default;
            if (
                !(cells[column].IsEmpty || times.TryReadOwn(cells, column, sensor.Order, out time))
                || !values.Add(sensor, time, cells[column], Status.Good)
            )
            {
                return false;
            }
        }

        return true;
    }

    private bool TryTime(RowOrder rows, out Moment time) => times.TryRead(cells, rows, winCc?.FineTime(cells), out time);

    private bool TakesUnit(FileSensor sensor)
    {
        string? unit = cells[columns.Unit].SequenceEqual(sensor.Unit) ? sensor.Unit : Headings.AsUnit(cells[columns.Unit].ToString());
        sensor.Unit ??= unit;
        return unit is null
            || unit == sensor.Unit
            || reading.Reject($"{Words.Quote(sensor.Written)} is in {Words.Quote(unit)} here, but in {Words.Quote(sensor.Unit)} above");
    }

    private bool AddExact(FileSensor sensor, Moment time, int column, uint status)
    {
        ReadOnlySpan<char> cell = cells.Untrimmed(column);
        ReadOnlySpan<char> text = Spreadsheets.FromText(cell);
        return cells.IsQuoted(column) || text.Length < cell.Length || sensor.IsAlwaysText ? values.AddText(sensor, time, text, status)
            : cell.IsEmpty || Numbers.TryPlain(cell, '.', out _) || bool.TryParse(cell, out _) ? values.Add(sensor, time, cell, status)
            : values.AddWord(sensor, time, cell, status);
    }

    [GeneratedRegex(
        @"^((grand |sub)?total|sum|summe|gesamt|mean|average|avg|mittel(wert)?|min(imum)?|max(imum)?|count|std ?dev|median)s?:?$",
        RegexOptions.IgnoreCase
    )]
    private static partial Regex Summary();
}
