using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Reads the lines of a text table, and tells its rows from whatever else stands between them.</summary>
internal sealed class TextTableReader : IRowReader
{
    private readonly Reading reading;
    private readonly Lines lines;
    private readonly Cells cells;
    private readonly ValueCells values;
    private readonly OtherLines otherLines;
    private TableHead head;
    private TextRows rows;

    // Set from a new header, or its annotations, until its first row.
    private TableHead? nextHead;
    private string? annotation;

    public TextTableReader(Reading reading, Lines lines, TableHead head)
    {
        this.reading = reading;
        this.lines = lines;
        this.head = head;
        cells = new Cells(head.Separator);
        values = new ValueCells(reading, pointIsUsual: head.Separator != ';') { NanIsMissing = head.IsToa5 };
        otherLines = new OtherLines(reading);
        NoteHead();
        reading.Line = head.HeaderLine > 0 ? head.HeaderLine : head.Preamble.Lines.Count + 1;
        reading.ZoneInPreamble = head.Preamble.Zone(head.HeaderLine);
        rows = new TextRows(reading, head, cells, values);
        while (lines.Number < head.Preamble.Lines.Count && lines.MoveNext()) { }
    }

    public bool ReadRow()
    {
        if (!lines.MoveNext())
        {
            otherLines.Finish();
            rows.Finish();
            values.Finish();
            return false;
        }

        Cells.Quotes quotes = cells.Split(lines);
        reading.StartLine(lines.Number, lines.IsOpen);
        bool isBlank = quotes == Cells.Quotes.Fine && cells.Width() == 0;
        if (!(rows.MayHoldNulBytes || NulBytes.LeaveWhole(reading, lines.Current)) || isBlank || PassesOver())
        {
            return true;
        }

        otherLines.RejectFooter();
        StartNextTable();
        if (quotes != Cells.Quotes.Fine)
        {
            reading.Reject(
                quotes == Cells.Quotes.Unclosed ? "a quote is not closed" : "a cell goes on after its closing quote"
            );
        }
        else if (rows.Read())
        {
            reading.KeepRow();
        }

        return true;
    }

    public void Dispose() => lines.Dispose();

    private void NoteHead()
    {
        string kind = head switch
        {
            { IsToa5: true } => "a TOA5 table",
            _ when WinCcLog.IsOne(head.Headings) => "a WinCC log",
            _ => "a table",
        };
        string separator = head.Separator switch
        {
            '\t' => "tabs",
            ' ' => "blanks",
            var other => $"'{other}'",
        };
        string separated = reading.File.Sheet is null ? $" separated by {separator}" : "";
        string header = head.HeaderLine == 0 ? "no header" : $"its header in {reading.LineWord} {head.HeaderLine}";
        string units = head.Units is [] ? "" : " and units below it";
        long firstRow = head.Preamble.Lines.Count + 1;
        string from = firstRow > head.HeaderLine + 1 ? $"; its rows begin in {reading.LineWord} {firstRow}" : "";
        reading.Note($"{kind}{separated}, with {header}{units}{from}");
    }

    /// <summary>Whether this line is something other than a row.</summary>
    private bool PassesOver()
    {
        if (rows.IsMarker())
        {
            return true;
        }

        ReadOnlySpan<char> time = cells[rows.TimeColumn];
        if (time is [>= '0' and <= '9', ..] && cells[0] is not ['#', ' ', ..])
        {
            return false;
        }

        string[] texts = cells.ToArray();
        return TakesNextHeader(texts) || otherLines.PassOver(head, lines.Current, texts, rows.TimeColumn);
    }

    // InfluxDB writes a new header wherever the tags or fields change.
    private bool TakesNextHeader(string[] headings)
    {
        if (cells[0] is "#group")
        {
            annotation = lines.Current.ToString();
        }

        if (!InfluxExport.DeclaresTags(head.Headings) || !InfluxExport.DeclaresTags(headings) || reading.LineIsOpen)
        {
            return false;
        }

        if (!headings.SequenceEqual(head.Headings))
        {
            nextHead = head with { Headings = headings, Preamble = new Preamble([annotation ?? ""]), HeaderLine = 1 };
        }

        return true;
    }

    private void StartNextTable()
    {
        if (nextHead is not null)
        {
            head = nextHead with { Rows = [cells.ToArray()] };
            nextHead = null;
            rows.Finish();
            rows = new TextRows(reading, head, cells, values);
        }
    }
}
