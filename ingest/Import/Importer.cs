using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Client;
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
        foreach (string path in paths)
        {
            opened.Add(await SampleFile.OpenAsync(path, options, cancel));
        }

        foreach (SampleFile file in opened)
        {
            await display.ShowAsync($"Checking {file.Name}", file.Bytes, progress =>
                Task.Run(() => files.Add((file, file.Survey(progress, cancel))), cancel)
            );
            foreach (string finding in files[^1].Survey.Findings)
            {
                display.Say($"{file.Name}: {finding}");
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
    public async Task StoreAsync(StoreClient client, IfChanged ifChanged, CancellationToken cancel)
    {
        var store = new PatientStore(client, display.Say, PatientStore.UsualPatience);
        if (await store.GreetAsync(cancel) is { } kept)
        {
            foreach ((SampleFile file, _) in files.Where(one => one.Survey.Earliest < Timestamps.Now - kept.Nanoseconds()))
            {
                display.Say($"{file.Name}: keep this file. The store removes raw samples older than {Durations.Format(kept)}, and it has such.");
            }
        }

        await DeliverAsync(store, ifChanged, cancel);
        await display.ShowAsync("Waiting for ClickHouse", total: 0, _ => store.WaitUntilQueryableAsync(cancel));
    }

    public void Dispose() => opened.ForEach(file => file.Dispose());

    internal async Task DeliverAsync(ISampleSink sink, IfChanged ifChanged, CancellationToken cancel)
    {
        FileImport[] imports = [.. files.Select(one => new FileImport(one.File, one.Survey, ifChanged, sink, display))];
        Dictionary<string, string> foreseen = [];
        foreach (FileImport import in imports)
        {
            await import.RehearseAsync(foreseen, cancel);
        }

        foreach (FileImport import in imports)
        {
            await results.WriteLineAsync(await import.RunAsync(cancel));
        }
    }
}
