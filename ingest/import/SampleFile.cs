using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Formats;
using SciTS.Ingest.Import.Storing;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import;

/// <summary>A user's file of samples, in any format that the import reads. It needs no store.</summary>
public sealed class SampleFile : IDisposable
{
    private readonly InputFile input;
    private readonly Conclusions conclusions;

    private SampleFile(InputFile input, ImportOptions options)
    {
        this.input = input;
        Options = options;
        conclusions = new Conclusions(options, input.Stem);
    }

    public string Name => input.Name;

    /// <summary>The size that progress is reported against.</summary>
    public long Bytes => input.Length;

    public ImportOptions Options { get; }

    internal string? FullPath => input.FullPath;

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
    public Survey Survey(Action<long> progress, CancellationToken cancel)
    {
        while (true)
        {
            var reading = new Reading(input, Options, conclusions);
            var survey = new Survey();
            foreach (Delivery batch in Batches(reading, progress, cancel))
            {
                survey.Add(batch.Samples);
            }

            if (!conclusions.MustReadAgain)
            {
                conclusions.RefuseAmbiguity(Name);
                survey.Finish(reading);
                if (reading.Problem is not null)
                {
                    throw reading.Problem;
                }

                return survey;
            }

            conclusions.StartAgain();
        }
    }

    /// <summary>
    /// The samples in the file's order, once <see cref="Survey"/> has passed it. One delivery is filled again and
    /// again.
    /// </summary>
    public IEnumerable<Delivery> Read(Action<long> progress, CancellationToken cancel) =>
        Batches(new Reading(input, Options, conclusions), progress, cancel);

    public void Dispose() => input.Dispose();

    /// <summary>Reads the file again as far as its first <paramref name="count"/> samples.</summary>
    internal Fingerprint FingerprintAt(long count, Action<long> progress, CancellationToken cancel)
    {
        var print = new Fingerprint();
        foreach (Delivery batch in Read(progress, cancel))
        {
            print.Add(batch.Samples, 0, (int)Math.Min(batch.Samples.Count, count - print.Count));
            if (print.Count == count)
            {
                break;
            }
        }

        return print;
    }

    // If no sheet has times, all stay, so that the first one's error says what it lacks.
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

    private bool HasTableWithTimes() =>
        TableFinder.Find(input, Options, FirstLines.Read(input, Options.Encoding)) is { } table
        && (table.HasTimes || Options.Columns is not null);

    private IEnumerable<Delivery> Batches(Reading reading, Action<long> progress, CancellationToken cancel)
    {
        using IRowReader reader = Unpacking(() => FileFormats.Open(reading));
        for (bool more = true; more; reading.StartBatch())
        {
            more = Unpacking(() =>
            {
                while (!reading.BatchIsFull)
                {
                    cancel.ThrowIfCancellationRequested();
                    if (!reader.ReadRow())
                    {
                        return false;
                    }
                }

                return true;
            });
            progress(input.Position);
            yield return reading.Batch;
        }
    }

    private T Unpacking<T>(Func<T> read)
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
