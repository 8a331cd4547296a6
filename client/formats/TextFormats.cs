using System.Buffers;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Encodings.Web;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Client.Formats;

/// <summary>CSV, JSON and the table for people, each with a line for a row.</summary>
internal static class TextFormats
{
    private const int ChunkCharacters = 32 << 10;
    private const int MeasuredRows = 1000;

    // One long text must not push every other row's columns off the screen.
    private const int MaxColumnWidth = 80;

    // A semicolon and a tab are quoted too, because a spreadsheet may split there and run what follows.
    private static readonly SearchValues<char> Quoted = SearchValues.Create(",\"\r\n;\t");

    // What JSON takes between quotes as it is, among ASCII.
    private static readonly SearchValues<char> PlainInJson = SearchValues.Create([
        .. Enumerable.Range(' ', '~' - ' ' + 1).Select(code => (char)code).Except("\"\\"),
    ]);

    public static async Task WriteCsvAsync(Answer answer, Stream output, CancellationToken cancel)
    {
        var text = new TextBuffer(output);
        AppendCsvRow(text, [.. answer.Columns.Select(column => column.Name)]);
        await foreach (object?[] row in answer.Rows)
        {
            AppendCsvRow(text, row);
            if (text.IsFull)
            {
                await text.SendAsync(cancel);
            }
        }

        await text.SendAsync(cancel);
    }

    public static async Task WriteJsonAsync(Answer answer, Stream output, CancellationToken cancel)
    {
        var text = new TextBuffer(output);
        byte[][] keys =
        [
            .. answer.Columns.Select(
                (column, at) => Encoding.UTF8.GetBytes($"{(at == 0 ? "\n{" : ",")}{JsonString(column.Name)}:")
            ),
        ];
        bool hasRows = false;
        await foreach (object?[] row in answer.Rows)
        {
            text.Append(hasRows ? ',' : '[');
            hasRows = true;
            for (int at = 0; at < row.Length; at++)
            {
                text.Append(keys[at]);
                AppendJsonCell(text, row[at]);
            }

            text.Append('}');
            if (text.IsFull)
            {
                await text.SendAsync(cancel);
            }
        }

        text.Append(hasRows ? "\n]\n" : "[]\n");
        await text.SendAsync(cancel);
    }

    public static async Task WriteTableAsync(Answer answer, Stream output, CancellationToken cancel)
    {
        var text = new StringBuilder();
        int[] widths = new int[answer.Columns.Count];
        await foreach (string[] line in MeasureAsync(answer, widths, cancel))
        {
            int start = text.Length;
            for (int at = 0; at < line.Length; at++)
            {
                bool isFigure =
                    answer.Columns[at].Type
                    is ColumnType.Number
                        or ColumnType.Sample
                        or ColumnType.Reading
                        or ColumnType.Status;
                text.Append(isFigure ? line[at].PadLeft(widths[at]) : line[at].PadRight(widths[at])).Append("  ");
            }

            while (text.Length > start && text[^1] == ' ')
            {
                text.Length--;
            }

            await SendAsync(text.Append('\n'), ChunkCharacters, output, cancel);
        }

        await SendAsync(text, 0, output, cancel);
    }

    /// <summary>The header and the rows, a page at a time, each page after it has widened the columns to fit.</summary>
    private static async IAsyncEnumerable<string[]> MeasureAsync(
        Answer answer,
        int[] widths,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        List<string[]> page = [];
        long characters = 0;
        void Add(string[] line)
        {
            page.Add(line);
            for (int at = 0; at < line.Length; at++)
            {
                widths[at] = Math.Max(widths[at], Math.Min(line[at].Length, MaxColumnWidth));
                characters += line[at].Length;
            }
        }

        Add([.. answer.Columns.Select(column => Printable.Escape(column.Name))]);
        await foreach (object?[] row in answer.Rows.WithCancellation(cancel))
        {
            Add(Array.ConvertAll(row, cell => Printable.Escape(CellText.Of(cell))));
            if (page.Count > MeasuredRows || characters > MeasuredRows * 1000)
            {
                foreach (string[] line in page)
                {
                    yield return line;
                }

                page = [];
                characters = 0;
            }
        }

        foreach (string[] line in page)
        {
            yield return line;
        }
    }

    private static void AppendCsvRow(TextBuffer text, object?[] row)
    {
        for (int at = 0; at < row.Length; at++)
        {
            if (at > 0)
            {
                text.Append(',');
            }

            // Looking for an interface is slow, so the commonest cells are told first.
            text.AppendCell(
                row[at] is not (long or uint or double) && CellText.IsText(row[at]) ? CsvText(row[at]) : row[at]
            );
        }

        text.Append('\n');
    }

    private static string CsvText(object? cell)
    {
        string text = Spreadsheets.AsText(CellText.Of(cell));

        // A text sample is always quoted, so that "12" and "" can be told from a number and from none.
        if (cell is SampleValue || text.AsSpan().ContainsAny(Quoted))
        {
            return $"\"{text.Replace("\"", "\"\"")}\"";
        }

        return text;
    }

    private static void AppendJsonCell(TextBuffer text, object? cell)
    {
        switch (cell)
        {
            case null:
                text.Append("null"u8);
                break;
            case long:
            case string plain when !plain.AsSpan().ContainsAnyExcept(PlainInJson):
            case double number when !double.IsFinite(number):
            case SampleValue { Kind: not ValueKind.Text } sample when !double.IsFinite(sample.Number):
                text.Append('"');
                text.AppendCell(cell);
                text.Append('"');
                break;
            case string or SampleValue { Kind: ValueKind.Text }:
                text.Append(JsonString(CellText.Of(cell)));
                break;
            case uint or double or SampleValue:
                text.AppendCell(cell);
                break;
            default:
                text.Append(JsonObjectOfTags(cell));
                break;
        }
    }

    private static string JsonString(string text) =>
        $"\"{JsonEncodedText.Encode(text, JavaScriptEncoder.UnsafeRelaxedJsonEscaping)}\"";

    private static string JsonObjectOfTags(object tags)
    {
        IEnumerable<string> members = CellText
            .TagsOf(tags)
            .Select(tag => $"{JsonString(tag.Key)}:{JsonString(tag.Value)}");
        return "{" + string.Join(',', members) + "}";
    }

    private static async ValueTask SendAsync(StringBuilder text, int atLeast, Stream output, CancellationToken cancel)
    {
        if (text.Length >= atLeast)
        {
            await output.WriteAsync(Encoding.UTF8.GetBytes(text.ToString()), cancel);
            text.Clear();
        }
    }
}
