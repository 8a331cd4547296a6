using System.CommandLine;
using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Ingest.Import.Scanning;

namespace SciTS.Cli;

/// <summary><c>--data FILE</c>: hands the benchmark what the importer's readers find in a file.</summary>
internal static class BenchData
{
    private static readonly Option<string> Source = Arguments.Text(
        "--data",
        "FILE",
        "Replay your own samples, in any format of 'scits import', whose options for reading a file work here too."
    );

    public static IEnumerable<Option> Options => [Source, .. ImportCommand.ReadingOptions];

    /// <summary>These options as they were typed.</summary>
    public static List<string> ArgumentsOf(ParseResult parsed)
    {
        List<string> words = [];
        foreach (Option option in Options)
        {
            if (parsed.GetResult(option) is not { Implicit: false } given)
            {
                continue;
            }

            if (given.Tokens.Count == 0)
            {
                words.Add(option.Name);
            }

            words.AddRange(given.Tokens.SelectMany(token => new[] { option.Name, token.Value }));
        }

        return words;
    }

    public static async Task<Recording?> ReadAsync(ParseResult parsed, Terminal terminal, CancellationToken cancel)
    {
        if (parsed.GetValue(Source) is not { } path)
        {
            if (ArgumentsOf(parsed) is [var option, ..])
            {
                throw new InputException(
                    $"{option} says how to read a file, and there is none.",
                    "Add --data FILE, or leave it out."
                );
            }

            return null;
        }

        List<SampleFile> sheets = await SampleFile.OpenAsync(
            path,
            ImportCommand.OptionsOf(parsed),
            terminal.Say,
            cancel
        );
        if (sheets.Count > 1)
        {
            foreach (SampleFile sheet in sheets)
            {
                sheet.Dispose();
            }

            throw new InputException(
                $"{path} has several tables: {Printable.List(sheets.ConvertAll(sheet => sheet.Name))}.",
                "Choose one with --sheet NAME."
            );
        }

        using SampleFile file = sheets[0];
        FileSummary? summary = null;
        await terminal.ShowProgressAsync($"Checking {file.Name}", file.Bytes, progress =>
            Task.Run(() => summary = file.Scan(progress, cancel), cancel)
        );
        foreach (string finding in summary!.Findings.Append(summary.ToString()))
        {
            terminal.Say($"{file.Name}: {finding}");
        }

        return Recording.From(file.Name, file.Read(_ => { }, cancel).Select(delivery => delivery.Samples));
    }
}
