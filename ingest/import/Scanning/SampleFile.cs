using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Formats;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Tables;

namespace SciTS.Ingest.Import.Scanning;

/// <summary>A user's file of samples, in any format that the import reads. It needs no store.</summary>
public sealed class SampleFile : IDisposable
{
    private readonly InputFile input;
    private readonly Inferences inferences;

    private SampleFile(InputFile input, ImportOptions options)
    {
        this.input = input;
        Options = options;
        inferences = new Inferences(options, input.Stem);
    }

    public string Name => input.Name;

    /// <summary>The size that progress is reported against.</summary>
    public long Bytes => input.Length;

    public ImportOptions Options { get; }

    internal string? Sheet => input.Sheet;

    /// <param name="path">A dash is standard input.</param>
    /// <param name="say">Is told of the sheets that are left out.</param>
    /// <returns>The file, or those of a workbook's sheets that hold a table.</returns>
    public static async Task<List<SampleFile>> OpenAsync(
        string path,
        ImportOptions options,
        Action<string> say,
        CancellationToken cancel
    )
    {
        InputFile input = await InputFile.OpenAsync(path, cancel);
        if (!Workbook.IsOne(input))
        {
            return [new SampleFile(input, options)];
        }

        using (input)
        {
            List<InputFile> sheets = await Task.Run(() => Workbook.Sheets(input, options), cancel).WaitAsync(cancel);
            List<SampleFile> files = sheets.ConvertAll(sheet => new SampleFile(sheet, options.ForSheet(sheet.Sheet!)));
            if (files.Count > 1 && options.Sheets.Count == 0)
            {
                LeaveOutSheetsWithoutTimes(files, say);
            }

            return files;
        }
    }

    /// <summary>Reads the whole file, to settle how it is written and to find any fault in it.</summary>
    /// <exception cref="InputException">It is ambiguous, or has a bad row.</exception>
    public FileSummary Scan(Action<long> progress, CancellationToken cancel)
    {
        while (true)
        {
            var context = new ReadContext(input, Options, inferences);
            var summary = new FileSummary();
            foreach (Delivery batch in Batches(context, progress, cancel))
            {
                summary.Add(batch.Samples);
            }

            if (inferences.MustReadAgain)
            {
                inferences.StartNextPass();
                continue;
            }

            inferences.RefuseAmbiguity(Name);
            summary.Finish(context);
            if (context.Problem is not null)
            {
                throw context.Problem;
            }

            return summary;
        }
    }

    /// <summary>
    /// Returns the samples in the file's order. Call <see cref="Scan"/> first. The same delivery is refilled for each
    /// batch.
    /// </summary>
    public IEnumerable<Delivery> Read(Action<long> progress, CancellationToken cancel) =>
        Batches(new ReadContext(input, Options, inferences), progress, cancel);

    public void Dispose() => input.Dispose();

    // If no sheet has times, all are kept, so that the error for the first one says what it lacks.
    private static void LeaveOutSheetsWithoutTimes(List<SampleFile> sheets, Action<string> say)
    {
        List<SampleFile> others = sheets.FindAll(sheet => !sheet.HasTableWithTimes());
        if (others.Count == sheets.Count)
        {
            return;
        }

        foreach (SampleFile sheet in others)
        {
            say($"{sheet.Name}: left out, as it holds no table with a header and times; --sheet reads it anyway");
            sheets.Remove(sheet);
            sheet.Dispose();
        }
    }

    private bool HasTableWithTimes()
    {
        TableHead? table = TableFinder.Find(input, Options, FirstLines.Read(input, Options.Encoding));
        return table is not null && (table.HasTimes || Options.Columns is not null);
    }

    private IEnumerable<Delivery> Batches(ReadContext context, Action<long> progress, CancellationToken cancel)
    {
        using IRowReader reader = CatchGzipErrors(() => FileFormats.Open(context));
        bool hasMore = true;
        while (hasMore)
        {
            hasMore = CatchGzipErrors(() => FillBatch(reader, context, cancel));
            progress(input.Position);
            yield return context.Batch;
            context.StartBatch();
        }
    }

    /// <returns>False at the end of the file.</returns>
    private static bool FillBatch(IRowReader reader, ReadContext context, CancellationToken cancel)
    {
        while (!context.BatchIsFull)
        {
            cancel.ThrowIfCancellationRequested();
            if (!reader.ReadRow())
            {
                return false;
            }
        }

        return true;
    }

    private T CatchGzipErrors<T>(Func<T> read)
    {
        try
        {
            return read();
        }
        catch (InvalidDataException) when (input.IsGzip)
        {
            throw new InputException(
                $"{Name} is a gzip file that is damaged or cut off.",
                "Copy it again, or unpack what can be saved with 'gzip -dc'."
            );
        }
    }
}
