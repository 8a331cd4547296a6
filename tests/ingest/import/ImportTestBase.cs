using System.CommandLine;
using System.CommandLine.Parsing;
using System.Text;
using SciTS.Cli;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Answers;
using SciTS.Ingest.Import;
using SciTS.Ingest.Import.Storing;

namespace SciTS.Tests.Ingest.Import;

/// <summary>
/// Keeps deliveries as the store does: a checkpoint is taken only while its predecessor is the current one.
/// </summary>
public sealed class MemorySink : ISampleSink
{
    private readonly Dictionary<string, string> checkpoints = [];

    public Dictionary<ulong, SensorChange> Catalog { get; } = [];

    public List<(ulong Sensor, long Time, SampleValue Value, uint Status)> Samples { get; } = [];

    public HashSet<Gap> Gaps { get; } = [];

    public Func<Task> BeforeWrite { get; set; } = () => Task.CompletedTask;

    /// <summary>
    /// Each sample as "time sensor value", and its status unless Good. Text has quotes, and 24 March 2026 is left out.
    /// </summary>
    public string[] Rows =>
        [
            .. Samples.Select(one =>
                $"{Timestamps.Format(one.Time).Replace("2026-03-24T", "")} {Catalog[one.Sensor].Name} "
                + (one.Value.Kind == ValueKind.Text ? $"\"{one.Value.Text}\"" : CellText.Of(one.Value))
                + (one.Status == 0 ? "" : $" {one.Status:X}")
            ),
        ];

    public string[] Units => [.. Catalog.Values.Select(sensor => $"{sensor.Name}={sensor.Unit}")];

    public async Task WriteAsync(Delivery delivery, CancellationToken cancel)
    {
        await BeforeWrite();
        Checkpoint checkpoint = delivery.Checkpoint!;
        if (checkpoints.GetValueOrDefault(checkpoint.Source) != checkpoint.Previous)
        {
            throw new RefusedException(Refusal.CheckpointMoved, "Moved.", "Ask again.");
        }

        checkpoints[checkpoint.Source] = checkpoint.Value;
        foreach (SensorChange sensor in delivery.Catalog)
        {
            Catalog[SensorNames.IdOf(sensor.Name)] = sensor;
        }

        Gaps.UnionWith(delivery.Gaps);
        SampleBatch batch = delivery.Samples;
        Samples.AddRange(
            Enumerable
                .Range(0, batch.Count)
                .Select(row => (batch.Sensors[row], batch.Times[row], batch.ValueAt(row), batch.Statuses[row]))
        );
    }

    public Task<string?> CheckpointAsync(string source, CancellationToken cancel) =>
        Task.FromResult(checkpoints.GetValueOrDefault(source));

    public Task<Dictionary<string, string>> UnitsAsync(IReadOnlyList<string> sensors, CancellationToken _) =>
        Task.FromResult(
            Catalog
                .Values.Where(sensor => sensor.Unit is not null && sensors.Contains(sensor.Name))
                .ToDictionary(sensor => sensor.Name, sensor => sensor.Unit!)
        );
}

/// <summary>Imports files into memory.</summary>
public abstract class ImportTestBase : IDisplay, IDisposable
{
    private readonly StringWriter said = new();

    protected TempFolder Folder { get; } = new();

    protected MemorySink Store { get; } = new();

    /// <summary>The findings and the results so far.</summary>
    protected string Said => said.ToString();

    public void Say(string line) => said.WriteLine(line);

    public Task ShowAsync(string label, long total, Func<Action<long>, Task> work) => work(_ => { });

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

    protected Task<string[]> ImportAsync(
        string text,
        ImportOptions? options = null,
        IfChanged ifChanged = IfChanged.Stop
    ) => ImportAsync(Encoding.UTF8.GetBytes(text), options, ifChanged);

    /// <returns>All that is stored by now.</returns>
    protected async Task<string[]> ImportAsync(
        byte[] bytes,
        ImportOptions? options = null,
        IfChanged ifChanged = IfChanged.Stop
    )
    {
        await File.WriteAllBytesAsync(Folder["log.csv"], bytes);
        await ImportFilesAsync([Folder["log.csv"]], options, ifChanged);
        return Store.Rows;
    }

    protected async Task ImportFilesAsync(
        string[] paths,
        ImportOptions? options = null,
        IfChanged ifChanged = IfChanged.Stop
    )
    {
        using var importer = new Importer(this, said);
        await importer.SurveyAsync(paths, options ?? new(), default);
        await importer.DeliverAsync(Store, Store.UnitsAsync, ifChanged, default);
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
