using System.CommandLine;
using System.CommandLine.Parsing;
using System.Text;
using SciTS.Cli;
using SciTS.Core;
using SciTS.Ingest.Import;
using SciTS.Ingest.Import.Reading;

namespace SciTS.UnitTests.Ingest.Import;

/// <summary>Imports files into memory.</summary>
public abstract class ImportTestBase : IDisplay, IDisposable
{
    private readonly StringWriter said = new();

    protected TempFolder Folder { get; } = new();

    protected MemorySink Store { get; } = new();

    /// <summary>The findings and the results so far.</summary>
    protected string Said => said.ToString();

    public void Say(string line) => said.WriteLine(line);

    public Task ShowProgressAsync(string label, long total, Func<Action<long>, Task> work) => work(_ => { });

    public void Dispose()
    {
        Folder.Dispose();
        said.Dispose();
        GC.SuppressFinalize(this);
    }

    /// <summary>Flags as a shell takes them, with single quotes.</summary>
    protected static ImportOptions Flags(string flags)
    {
        var import = new Command("import");
        ImportCommand.ReadingOptions.ForEach(import.Add);
        ParseResult parsed = import.Parse([.. CommandLineParser.SplitCommandLine(flags.Replace('\'', '"'))]);
        Assert.Empty(parsed.Errors);
        return ImportCommand.OptionsOf(parsed);
    }

    /// <summary>Asserts that the import stops and names each piece of advice in turn, and follows them.</summary>
    /// <param name="advice">Flags, word for word as the messages give them.</param>
    /// <returns>All that is stored in the end.</returns>
    protected async Task<string[]> FollowAdviceAsync(string file, string text, params string[] advice)
    {
        string[] path = [Folder.Write(file, text)];
        int before = Store.Samples.Count;
        string flags = "";
        foreach (string next in advice)
        {
            InputException error = await Assert.ThrowsAsync<InputException>(() => ImportFilesAsync(path, Flags(flags)));
            Assert.True(error.Remedy.Contains(next), $"{next} is not in: {error.Message}");
            Assert.Equal(before, Store.Samples.Count);
            flags += $" {next}";
        }

        await ImportFilesAsync(path, Flags(flags));
        return Store.Rows;
    }

    protected Task<string[]> ImportAsync(string text, ImportOptions? options = null) =>
        ImportAsync(Encoding.UTF8.GetBytes(text), options);

    /// <returns>All that is stored by now.</returns>
    protected async Task<string[]> ImportAsync(byte[] bytes, ImportOptions? options = null)
    {
        await File.WriteAllBytesAsync(Folder["log.csv"], bytes);
        await ImportFilesAsync([Folder["log.csv"]], options);
        return Store.Rows;
    }

    protected async Task ImportFilesAsync(string[] paths, ImportOptions? options = null)
    {
        using var importer = new Importer(this, said);
        await importer.ScanAsync(paths, options ?? new(), default);
        await importer.StoreAsync(Store, default);
    }

    /// <summary>Asserts that the text is refused with all of these words, and that nothing of it is stored.</summary>
    protected async Task RefusesAsync(string text, ImportOptions? options, params string[] words)
    {
        int before = Store.Samples.Count;
        InputException error = await Assert.ThrowsAsync<InputException>(() => ImportAsync(text, options));
        Assert.All(words, word => Assert.Contains(word, error.Message));
        Assert.Equal(before, Store.Samples.Count);
    }
}
