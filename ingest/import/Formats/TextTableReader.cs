using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Reads the lines of a text table, and tells its rows from whatever else stands between them.</summary>
internal sealed class TextTableReader : IRowReader
{
    private readonly ReadContext context;
    private readonly LineReader lines;
    private readonly DelimitedRow cells;
    private readonly ValueParser values;
    private readonly NonDataLines nonDataLines;
    private TableHead head;
    private TextRowParser rows;

    // InfluxDB's exports change their header midway. These hold the new one until its first row is read.
    private TableHead? nextHead;
    private string? annotation;

    private TextTableReader(ReadContext context, LineReader lines, TableHead head)
    {
        this.context = context;
        this.lines = lines;
        this.head = head;
        cells = new DelimitedRow(head.Separator);
        values = new ValueParser(context, pointIsUsual: head.Separator != ';') { NanIsMissing = head.IsToa5 };
        nonDataLines = new NonDataLines(context);
        NoteHead();
        context.Line = head.HeaderLine > 0 ? head.HeaderLine : head.Preamble.Lines.Count + 1;
        context.ZoneInPreamble = head.Preamble.Zone(head.HeaderLine);
        rows = new TextRowParser(context, head, cells, values);
        for (int skipped = 0; skipped < head.Preamble.Lines.Count; skipped++)
        {
            lines.MoveNext();
        }
    }

    public static IRowReader? TryOpen(ReadContext context, FileStart start)
    {
        // Lines of JSON would split at their commas like a table.
        if (start.FirstLine.StartsWith('{'))
        {
            return null;
        }

        TableHead? head = TableFinder.Find(context.File, context.Options, start.Text);
        if (head is null)
        {
            return null;
        }

        return new TextTableReader(context, new LineReader(context.File, context.Options.Encoding), head);
    }

    public bool ReadRow()
    {
        if (!lines.MoveNext())
        {
            nonDataLines.Finish();
            rows.Finish();
            values.Finish();
            return false;
        }

        Quoting quotes = cells.Split(lines);
        context.StartLine(lines.Number, lines.LacksLineBreak);
        if (!rows.MayHoldNulBytes && !NulBytes.Accepts(context, lines.Current))
        {
            return true;
        }

        bool isBlank = quotes == Quoting.Fine && cells.Width() == 0;
        if (isBlank || TrySkipLine())
        {
            return true;
        }

        nonDataLines.RejectFooter();
        StartNextTable();
        if (quotes == Quoting.Unclosed)
        {
            context.Reject("a quote is not closed");
        }
        else if (quotes == Quoting.Stray)
        {
            context.Reject("a cell goes on after its closing quote");
        }
        else if (rows.Read())
        {
            context.KeepRow();
        }

        return true;
    }

    public void Dispose() => lines.Dispose();

    private void NoteHead()
    {
        string note = "a table";
        if (head.IsToa5)
        {
            note = "a TOA5 table";
        }
        else if (WinCcLog.IsOne(head.Headings))
        {
            note = "a WinCC log";
        }

        string separator = head.Separator switch
        {
            '\t' => "tabs",
            ' ' => "blanks",
            var other => $"'{other}'",
        };
        if (context.File.Sheet is null)
        {
            note += $" separated by {separator}";
        }

        note +=
            head.HeaderLine == 0 ? ", with no header" : $", with its header in {context.LineWord} {head.HeaderLine}";
        if (head.Units.Length > 0)
        {
            note += " and units below it";
        }

        long firstRow = head.Preamble.Lines.Count + 1;
        if (firstRow > head.HeaderLine + 1)
        {
            note += $"; its rows begin in {context.LineWord} {firstRow}";
        }

        context.Note(note);
    }

    /// <summary>Whether this line is something other than a row.</summary>
    private bool TrySkipLine()
    {
        if (rows.IsMarker())
        {
            return true;
        }

        ReadOnlySpan<char> time = cells[rows.TimeColumn];
        if (!time.IsEmpty && char.IsAsciiDigit(time[0]) && !cells[0].StartsWith("# "))
        {
            return false;
        }

        string[] texts = cells.ToArray();
        return TakesNextHeader(texts) || nonDataLines.TrySkip(head, lines.Current, texts, rows.TimeColumn);
    }

    // InfluxDB writes a new header wherever the tags or fields change.
    private bool TakesNextHeader(string[] headings)
    {
        if (cells[0] is "#group")
        {
            annotation = lines.Current.ToString();
        }

        if (!InfluxExport.DeclaresTags(head.Headings) || !InfluxExport.DeclaresTags(headings) || context.LineMayBeCut)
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
            rows = new TextRowParser(context, head, cells, values);
        }
    }
}
