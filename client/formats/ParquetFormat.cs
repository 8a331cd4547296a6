using System.IO.Pipelines;
using Parquet;
using Parquet.Schema;
using SciTS.Core.Questions;

namespace SciTS.Client.Formats;

/// <summary>Parquet, a row group at a time.</summary>
internal static class ParquetFormat
{
    private const int GroupRows = 32 << 10;
    private const int GroupCells = 1 << 20;

    private const int GroupCharacters = 2 << 20;

    public static async Task WriteAsync(Answer answer, Stream output, CancellationToken cancel)
    {
        List<ParquetColumn> columns = ParquetColumn.For(answer.Columns);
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
        int rows = 0;
        long characters = 0;
        async Task EndGroupAsync()
        {
            using ParquetRowGroupWriter group = writer.CreateRowGroup();
            foreach (ParquetColumn column in columns)
            {
                await column.WriteAsync(group);
            }

            rows = 0;
            characters = 0;
        }

        await foreach (object?[] row in answer.Rows)
        {
            foreach (ParquetColumn column in columns)
            {
                characters += column.Add(row);
            }

            rows++;
            if (rows == GroupRows || rows * columns.Count >= GroupCells || characters > GroupCharacters)
            {
                await EndGroupAsync();
                await SendAsync();
            }
        }

        if (rows > 0)
        {
            await EndGroupAsync();
        }

        await writer.DisposeAsync();
        await SendAsync();
    }
}
