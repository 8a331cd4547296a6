using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Scanning;
using SciTS.Ingest.Import.Storing;

namespace SciTS.Ingest.Import;

/// <summary>One run of <c>scits import</c>. Every file is read to its end before anything is stored.</summary>
public sealed class Importer(IDisplay display, TextWriter results) : IDisposable
{
    private readonly List<SampleFile> opened = [];
    private readonly List<ScannedFile> files = [];

    private sealed record ScannedFile(SampleFile File, FileSummary Summary);

    public async Task ScanAsync(IReadOnlyList<string> paths, ImportOptions options, CancellationToken cancel)
    {
        if (paths.Count(path => path == "-") > 1)
        {
            throw new InputException("Standard input is named twice.", "Give '-' once.");
        }

        // Open all files first, so that a mistyped name is refused before the long work begins.
        List<List<SampleFile>> byPath = [];
        foreach (string path in paths)
        {
            List<SampleFile> sheets = await SampleFile.OpenAsync(path, options, display.Say, cancel);
            opened.AddRange(sheets);
            byPath.Add(sheets);
        }

        foreach (List<SampleFile> sheets in byPath)
        {
            files.AddRange(await ScanSheetsAsync(sheets, cancel));
        }
    }

    public void Preview()
    {
        foreach ((SampleFile file, FileSummary summary) in files)
        {
            results.WriteLine($"{file.Name}: {summary}");
            foreach (string line in summary.Preview)
            {
                results.WriteLine($"  {line}");
            }
        }

        display.Say("this was a dry run: nothing is stored");
    }

    /// <summary>Returns when the samples can be queried.</summary>
    public async Task StoreAsync(IRemoteStore client, CancellationToken cancel)
    {
        var store = new RetryingStore(client, display.Say, RetryingStore.DefaultRetryTime);
        if (await store.ConnectAsync(cancel) is { } retention)
        {
            WarnOfExpiredSamples(retention);
        }

        var units = new UnitCheck(store.UnitsAsync);
        foreach ((SampleFile file, FileSummary summary) in files)
        {
            await units.CheckAsync(file, summary, cancel);
        }

        List<FileImport> imports = files.ConvertAll(one => new FileImport(one.File, one.Summary, display));
        foreach (FileImport import in imports)
        {
            await import.SendAsync(store, cancel);
        }

        await display.ShowProgressAsync("Waiting for ClickHouse", total: 0, _ => store.WaitUntilQueryableAsync(cancel));
        foreach (FileImport import in imports)
        {
            await results.WriteLineAsync(import.Report(await store.ImportCountsAsync(import.Id.Run, cancel)));
        }
    }

    /// <summary>
    /// Finds what <c>scits import --undo</c> can take back: the imports of each scanned file under any name, and those of
    /// its shorter versions under the same names.
    /// </summary>
    public async Task<List<ImportedFile>> FindImportsAsync(IRemoteStore client, CancellationToken cancel)
    {
        List<ulong> stored = await client.ImportOriginsAsync(cancel);
        List<ImportedFile> found = [];
        foreach ((SampleFile file, FileSummary summary) in files)
        {
            List<ulong> origins = [];
            await display.ShowProgressAsync($"Comparing {file.Name}", file.Bytes, progress =>
                Task.Run(() => origins = FileOrigins.Choose(stored, file, summary, progress, cancel), cancel)
            );
            found.Add(new ImportedFile(file.Name, origins, summary.Earliest, summary.Latest));
        }

        return found;
    }

    public void Dispose()
    {
        foreach (SampleFile file in opened)
        {
            file.Dispose();
        }
    }

    // Sheets for successive months share sensors, but not times. Sheets for different devices share both, because
    // they have the same headings, and must not be merged.
    private static void RefuseSharedSensors(ScannedFile sheet, ScannedFile earlier)
    {
        bool timesOverlap = sheet.Summary.Overlaps(earlier.Summary.Earliest, earlier.Summary.Latest);
        if (timesOverlap && sheet.Summary.SensorIds.Overlaps(earlier.Summary.SensorIds))
        {
            throw new InputException(
                $"{sheet.File.Name} has sensors and times that the sheet "
                    + $"{MessageText.Quote(earlier.File.Sheet)} has too.",
                "To give each sheet sensors of its own, pass --prefix '{sheet}.'. Or choose sheets with --sheet."
            );
        }
    }

    /// <param name="sheets">The sheets of one workbook, or one file of any other format.</param>
    private async Task<List<ScannedFile>> ScanSheetsAsync(List<SampleFile> sheets, CancellationToken cancel)
    {
        List<ScannedFile> scanned = [];
        foreach (SampleFile file in sheets)
        {
            ScannedFile sheet;
            try
            {
                sheet = await ScanFileAsync(file, cancel);
            }
            catch (InputException error) when (sheets.Count > 1)
            {
                IEnumerable<string> flags = sheets
                    .Except([file])
                    .Select(other => $"--sheet {MessageText.Argument(other.Sheet!)}");
                throw new InputException(
                    error.Problem,
                    $"{error.Remedy} To leave this sheet out, pass {string.Join(' ', flags)}."
                );
            }

            foreach (ScannedFile earlier in scanned)
            {
                RefuseSharedSensors(sheet, earlier);
            }

            scanned.Add(sheet);
        }

        return scanned;
    }

    private async Task<ScannedFile> ScanFileAsync(SampleFile file, CancellationToken cancel)
    {
        FileSummary? summary = null;
        await display.ShowProgressAsync($"Checking {file.Name}", file.Bytes, progress =>
            Task.Run(() => summary = file.Scan(progress, cancel), cancel)
        );
        foreach (string finding in summary!.Findings)
        {
            display.Say($"{file.Name}: {finding}");
        }

        return new ScannedFile(file, summary);
    }

    private void WarnOfExpiredSamples(TimeSpan retention)
    {
        long oldestKept = Timestamps.Now - retention.Nanoseconds();
        foreach ((SampleFile file, FileSummary summary) in files)
        {
            if (summary.Earliest < oldestKept)
            {
                display.Say(
                    $"{file.Name}: keep this file. The store removes raw samples older than "
                        + $"{Durations.Format(retention)}, and it has such."
                );
            }
        }
    }
}
