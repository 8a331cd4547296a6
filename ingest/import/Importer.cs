using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Storing;

namespace SciTS.Ingest.Import;

/// <summary>One run of <c>scits import</c>. Every file is read to its end before anything is stored.</summary>
public sealed class Importer(IDisplay display, TextWriter results) : IDisposable
{
    private readonly List<SampleFile> opened = [];
    private readonly List<(SampleFile File, Survey Survey)> files = [];

    public async Task SurveyAsync(IReadOnlyList<string> paths, ImportOptions options, CancellationToken cancel)
    {
        if (paths.Count(path => path == "-") > 1)
        {
            throw new InputException("Standard input is named twice.", "Give '-' once.");
        }

        // A mistyped name is refused before the long work begins.
        List<List<SampleFile>> byPath = [];
        foreach (string path in paths)
        {
            byPath.Add(await SampleFile.OpenAsync(path, options, display.Say, cancel));
            opened.AddRange(byPath[^1]);
        }

        foreach (List<SampleFile> sheets in byPath)
        {
            int first = files.Count;
            foreach (SampleFile file in sheets)
            {
                try
                {
                    await SurveyAsync(file, cancel);
                }
                catch (InputException error) when (sheets.Count > 1)
                {
                    IEnumerable<string> others = sheets
                        .Except([file])
                        .Select(one => $"--sheet {Words.Argument(one.Sheet!)}");
                    throw new InputException(
                        error.Problem,
                        $"{error.Remedy} To leave this sheet out, pass {string.Join(' ', others)}."
                    );
                }

                RefuseSharedSensors(files[^1], files[first..^1]);
            }
        }
    }

    public void Preview()
    {
        foreach ((SampleFile file, Survey survey) in files)
        {
            results.WriteLine($"{file.Name}: {survey}");
            foreach (string line in survey.Preview)
            {
                results.WriteLine($"  {line}");
            }
        }

        display.Say("this was a dry run: nothing is stored");
    }

    /// <summary>Returns when the samples can be queried.</summary>
    public async Task StoreAsync(IRemoteStore client, IfChanged ifChanged, CancellationToken cancel)
    {
        var store = new PatientStore(client, display.Say, PatientStore.UsualPatience);
        if (await store.GreetAsync(cancel) is { } kept)
        {
            foreach (
                (SampleFile file, _) in files.Where(one => one.Survey.Earliest < Timestamps.Now - kept.Nanoseconds())
            )
            {
                display.Say(
                    $"{file.Name}: keep this file. The store removes raw samples older than "
                        + $"{Durations.Format(kept)}, and it has such."
                );
            }
        }

        await DeliverAsync(store, store.UnitsAsync, ifChanged, cancel);
        await display.ShowProgressAsync("Waiting for ClickHouse", total: 0, _ => store.WaitUntilQueryableAsync(cancel));
    }

    public void Dispose()
    {
        foreach (SampleFile file in opened)
        {
            file.Dispose();
        }
    }

    internal async Task DeliverAsync(ISampleSink sink, AskUnits askUnits, IfChanged ifChanged, CancellationToken cancel)
    {
        FileImport[] imports = [.. files.Select(one => new FileImport(one.File, one.Survey, ifChanged, sink, display))];
        Dictionary<string, string> foreseen = [];
        var units = new UnitCheck(askUnits);
        foreach (FileImport import in imports)
        {
            await import.RehearseAsync(foreseen, units, cancel);
        }

        foreach (FileImport import in imports)
        {
            await results.WriteLineAsync(await import.RunAsync(cancel));
        }
    }

    // A sheet for each month goes on with the same sensors. A sheet for each device only has the same headings.
    private static void RefuseSharedSensors(
        (SampleFile File, Survey Survey) sheet,
        List<(SampleFile File, Survey Survey)> earlierSheets
    )
    {
        Survey survey = sheet.Survey;
        foreach ((SampleFile earlier, Survey other) in earlierSheets)
        {
            bool overlap = survey.Earliest <= other.Fingerprint.Latest && other.Earliest <= survey.Fingerprint.Latest;
            if (overlap && survey.SensorIds.Overlaps(other.SensorIds))
            {
                throw new InputException(
                    $"{sheet.File.Name} has sensors and times that the sheet {Words.Quote(earlier.Sheet)} has too.",
                    "To give each sheet sensors of its own, pass --prefix '{sheet}.'. Or choose sheets with --sheet."
                );
            }
        }
    }

    private async Task SurveyAsync(SampleFile file, CancellationToken cancel)
    {
        await display.ShowProgressAsync($"Checking {file.Name}", file.Bytes, progress =>
            Task.Run(() => files.Add((file, file.Survey(progress, cancel))), cancel)
        );
        foreach (string finding in files[^1].Survey.Findings)
        {
            display.Say($"{file.Name}: {finding}");
        }
    }
}
