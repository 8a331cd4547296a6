using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Recognises a file's format by its contents. The file's name plays no part.</summary>
internal static class FileFormats
{
    private const string KnownFormats =
        "The import reads text tables, .xlsx, LabVIEW .lvm, line protocol and Parquet, plain or gzipped.";

    // The first format that recognises a file reads it. Text tables accept almost any text, so they come last.
    // Workbooks are not listed, because their sheets arrive here as text tables.
    private static readonly Func<ReadContext, FileStart, IRowReader?>[] Formats =
    [
        ParquetTableReader.TryOpen,
        LabViewReader.TryOpen,
        LineProtocolReader.TryOpen,
        TextTableReader.TryOpen,
    ];

    public static IRowReader Open(ReadContext context)
    {
        var start = new FileStart(context.File, context.Options.Encoding, KnownFormats);
        if (context.File.IsGzip)
        {
            context.Note("packed with gzip");
        }

        foreach (Func<ReadContext, FileStart, IRowReader?> tryOpen in Formats)
        {
            if (tryOpen(context, start) is { } reader)
            {
                return reader;
            }
        }

        throw new InputException(
            $"{context.File.Name}: its first lines hold no table of times and values. "
                + $"It begins with {MessageText.Quote(start.FirstLine)}.",
            $"{KnownFormats} If it is a table, point to it with --header-line, --separator and --time-column."
        );
    }
}
