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

    public static async Task WriteCsvAsync(Answer answer, Stream output, CancellationToken cancel)
    {
        StringBuilder text = new StringBuilder()
            .AppendJoin(',', answer.Columns.Select(column => CsvCell(column.Name)))
            .Append('\n');
        await foreach (object?[] row in answer.Rows)
        {
            text.AppendJoin(',', row.Select(CsvCell)).Append('\n');
            await SendAsync(text, ChunkCharacters, output, cancel);
        }

        await SendAsync(text, 0, output, cancel);
    }

    public static async Task WriteJsonAsync(Answer answer, Stream output, CancellationToken cancel)
    {
        var text = new StringBuilder("[");
        string[] names = [.. answer.Columns.Select(column => JsonCell(column.Name))];
        string separator = "\n";
        await foreach (object?[] row in answer.Rows)
        {
            text.Append(separator);
            for (int at = 0; at < row.Length; at++)
            {
                text.Append(at == 0 ? '{' : ',').Append(names[at]).Append(':').Append(JsonCell(row[at]));
            }

            await SendAsync(text.Append('}'), ChunkCharacters, output, cancel);
            separator = ",\n";
        }

        await SendAsync(text.Append(separator == "\n" ? "]\n" : "\n]\n"), 0, output, cancel);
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

    private static string CsvCell(object? cell)
    {
        if (!CellText.IsText(cell))
        {
            return CellText.Of(cell);
        }

        string text = Spreadsheets.AsText(CellText.Of(cell));

        // A text sample is always quoted, so that "12" and "" can be told from a number and from none.
        if (cell is SampleValue || text.AsSpan().ContainsAny(Quoted))
        {
            return $"\"{text.Replace("\"", "\"\"")}\"";
        }

        return text;
    }

    private static string JsonCell(object? cell) =>
        cell switch
        {
            null => "null",
            IDictionary<string, string> => JsonObjectOfTags(cell),
            string or SampleValue { Kind: ValueKind.Text } =>
                $"\"{JsonEncodedText.Encode(CellText.Of(cell), JavaScriptEncoder.UnsafeRelaxedJsonEscaping)}\"",
            long or double.NaN or double.PositiveInfinity or double.NegativeInfinity => $"\"{CellText.Of(cell)}\"",
            SampleValue sample when !double.IsFinite(sample.Number) => $"\"{CellText.Of(cell)}\"",
            _ => CellText.Of(cell),
        };

    private static string JsonObjectOfTags(object tags)
    {
        IEnumerable<string> members = CellText.TagsOf(tags).Select(tag => $"{JsonCell(tag.Key)}:{JsonCell(tag.Value)}");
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
