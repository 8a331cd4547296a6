using System.IO.Pipelines;
using Parquet;
using Parquet.Schema;
using SciTS.Core;

namespace SciTS.Ingest.Answers;

/// <summary>Parquet, a row group at a time.</summary>
internal static class ParquetFormat
{
    private const int GroupRows = 32 << 10;
    private const int GroupCharacters = 4 << 20;

    private delegate Task WriteColumn(ParquetRowGroupWriter group, List<object?[]> rows);

    public static async Task WriteAsync(Answer answer, Stream output, CancellationToken cancel)
    {
        // The columns of every format come first, and the exact forms of a sample after them.
        List<(DataField Field, WriteColumn Write)> columns =
        [
            .. answer.Columns.Select((column, at) => ColumnFor(column, at)),
            .. answer.Columns.SelectMany((column, at) => column.Type == ColumnType.Sample ? ExactColumns(at) : []),
        ];
        var options = new ParquetOptions { MaximumSmallPoolFreeBytes = 2 << 20, MaximumLargePoolFreeBytes = 4 << 20 };
        options.ColumnEncodingHints["sensor"] = EncodingHint.Dictionary;

        // The library writes synchronously, which a response does not allow.
        var pending = new Pipe(new PipeOptions(pauseWriterThreshold: 0));
        Stream buffer = pending.Writer.AsStream();
        async Task SendAsync()
        {
            await buffer.FlushAsync(cancel);
            ReadResult read = await pending.Reader.ReadAsync(cancel);
            foreach (ReadOnlyMemory<byte> piece in read.Buffer)
            {
                await output.WriteAsync(piece, cancel);
            }

            pending.Reader.AdvanceTo(read.Buffer.End);
        }

        // It is not disposed after a failure, because that writes the footer which marks a file as whole.
        ParquetWriter writer = await ParquetWriter.CreateAsync(
            new ParquetSchema(columns.Select(column => column.Field)),
            buffer,
            options,
            cancellationToken: cancel
        );
        await foreach (List<object?[]> rows in GroupAsync(answer.Rows))
        {
            using (ParquetRowGroupWriter group = writer.CreateRowGroup())
            {
                foreach ((_, WriteColumn write) in columns)
                {
                    await write(group, rows);
                }
            }

            await SendAsync();
        }

        await writer.DisposeAsync();
        await SendAsync();
    }

    private static async IAsyncEnumerable<List<object?[]>> GroupAsync(IAsyncEnumerable<object?[]> rows)
    {
        List<object?[]> group = [];
        long characters = 0;
        await foreach (object?[] row in rows)
        {
            group.Add(row);
            characters += row.Sum(cell => cell is SampleValue sample ? sample.Utf8?.Length ?? 0 : (cell as string)?.Length ?? 0);
            if (group.Count == GroupRows || characters > GroupCharacters)
            {
                yield return group;
                group.Clear();
                characters = 0;
            }
        }

        if (group.Count > 0)
        {
            yield return group;
        }
    }

    private static (DataField, WriteColumn) ColumnFor(Column column, int at) =>
        column.Type switch
        {
            ColumnType.Time => Times(column.Name, row => (long)row[at]!),
            ColumnType.Number => Optional(new DataField<double?>(column.Name), row => (double?)row[at]),
            ColumnType.Sample => Required(column.Name, row => ((SampleValue)row[at]!).Number),
            ColumnType.Status => Required(column.Name, row => (uint)row[at]!),
            _ => Texts(column.Name, row => CellText.Of(row[at])),
        };

    private static (DataField, WriteColumn)[] ExactColumns(int at) =>
        [
            Optional(new DecimalDataField("integer", precision: 20, scale: 0, isNullable: true), row =>
                row[at] is SampleValue { Kind: ValueKind.Whole } sample ? (decimal?)sample.Whole : null
            ),
            Optional(new DataField<bool?>("boolean"), row =>
                row[at] is SampleValue { Kind: ValueKind.Flag } sample ? sample.Number != 0 : (bool?)null
            ),
            Texts("text", row => row[at] is SampleValue { Kind: ValueKind.Text } sample ? sample.Text : null),
        ];

    /// <summary>Declared as a timestamp but written as its 64 bits, because a DateTime has no nanoseconds.</summary>
    private static (DataField, WriteColumn) Times(string name, Func<object?[], long> cell)
    {
        (DataField bits, WriteColumn write) = Required(name, cell);

        // The library writes only fields that have been in a schema.
        _ = new ParquetSchema(bits);
        return (new DateTimeDataField(name, DateTimeFormat.Timestamp, isAdjustedToUTC: true, DateTimeTimeUnit.Nanos, isNullable: false), write);
    }

    private static (DataField, WriteColumn) Required<T>(string name, Func<object?[], T> cell)
        where T : struct
    {
        var field = new DataField<T>(name);
        return (field, (group, rows) => group.WriteAsync(field, new ReadOnlyMemory<T>([.. rows.Select(cell)])));
    }

    private static (DataField, WriteColumn) Optional<T>(DataField field, Func<object?[], T?> cell)
        where T : struct => (field, (group, rows) => group.WriteAsync(field, new ReadOnlyMemory<T?>([.. rows.Select(cell)])));

    private static (DataField, WriteColumn) Texts(string name, Func<object?[], string?> cell)
    {
        var field = new DataField<string>(name);
        return (field, (group, rows) => group.WriteAsync(field, rows.Select(cell).ToList()));
    }
}
