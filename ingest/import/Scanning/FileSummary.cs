using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Scanning;

/// <summary>What a scan of a whole file found.</summary>
public sealed class FileSummary
{
    private const int PreviewLength = 20;

    private readonly SampleBatch firstSamples = new();

    public long Samples { get; private set; }

    public int Sensors { get; private set; }

    public long Missing { get; private set; }

    public long BadRows { get; private set; }

    public bool LeftLastLineOut { get; private set; }

    /// <summary>How the file is written, and what was left out of it.</summary>
    public IReadOnlyList<string> Findings { get; private set; } = [];

    /// <summary>The first sensors and the first samples, as lines to show.</summary>
    public IReadOnlyList<string> Preview { get; private set; } = [];

    /// <summary>The chained <see cref="SampleHash"/> of all its samples.</summary>
    internal ulong Hash { get; private set; }

    internal long Earliest { get; private set; } = long.MaxValue;

    internal long Latest { get; private set; } = long.MinValue;

    /// <summary>The sensors that may have several samples at one time.</summary>
    internal List<FileSensor> SensorsWithSharedTimes { get; private set; } = [];

    /// <summary>The low half of each sensor's id.</summary>
    internal HashSet<uint> SensorIds { get; } = [];

    /// <summary>The unit of each sensor that has one, by its name.</summary>
    internal Dictionary<string, string> Units { get; } = [];

    /// <summary>The file's contents in a line.</summary>
    public override string ToString()
    {
        string text = "no samples";
        if (Samples > 0)
        {
            text =
                $"{MessageText.Count(Samples, "sample")} of {MessageText.Count(Sensors, "sensor")}, "
                + $"{Timestamps.Format(Earliest)} to {Timestamps.Format(Latest)}";
        }

        if (Missing > 0)
        {
            text += $"; {MessageText.Count(Missing, "missing value")}";
        }

        if (BadRows > 0)
        {
            text += $"; {MessageText.Count(BadRows, "bad row")} skipped";
        }

        if (LeftLastLineOut)
        {
            text += "; the last line left out as unfinished, which --complete overrules";
        }

        return text;
    }

    /// <summary>Whether the file's time range overlaps this one. Both ends are included.</summary>
    internal bool Overlaps(long earliest, long latest) => earliest <= Latest && Earliest <= latest;

    internal void Add(SampleBatch samples)
    {
        Samples += samples.Count;
        Hash = SampleHash.Chain(Hash, samples);
        foreach (long time in samples.Times)
        {
            Earliest = Math.Min(Earliest, time);
            Latest = Math.Max(Latest, time);
        }

        for (int row = 0; row < samples.Count && firstSamples.Count < PreviewLength; row++)
        {
            firstSamples.Add(samples.Sensors[row], samples.Times[row], samples.ValueAt(row), samples.Statuses[row]);
        }
    }

    internal void Finish(ReadContext context)
    {
        List<FileSensor> sensors = context.Sensors.Used;
        Sensors = sensors.Count;
        Missing = context.Missing;
        BadRows = context.BadRows;
        LeftLastLineOut = context.LeftLastLineOut;
        SensorsWithSharedTimes = sensors.FindAll(sensor => sensor.Steps.HasStoodStill || sensor.Steps.IsUnordered);

        foreach (FileSensor sensor in sensors)
        {
            SensorIds.Add((uint)sensor.Id);
            if (sensor.StoredUnit is { } unit)
            {
                Units.Add(sensor.Name, unit);
            }
        }

        List<string> findings = context.ListFindings();
        string[] textSensors = [.. sensors.Where(sensor => sensor.HasText).Select(sensor => sensor.Name)];
        if (textSensors.Length > 0)
        {
            findings.Add($"text, not numbers, in {MessageText.List(textSensors)}");
        }

        Findings = findings;

        List<string> preview = [.. sensors.Take(PreviewLength).Select(DescribeSensor)];
        for (int row = 0; row < firstSamples.Count; row++)
        {
            preview.Add(DescribeSample(row, sensors));
        }

        Preview = preview;
    }

    private static string DescribeSensor(FileSensor sensor)
    {
        string text = $"sensor {MessageText.Quote(sensor.Name)}";
        if (sensor.StoredUnit is { } unit)
        {
            text += $" in {Printable.Escape(unit)}";
        }

        return $"{text}: {MessageText.Count(sensor.Samples, "sample")}";
    }

    private string DescribeSample(int row, List<FileSensor> sensors)
    {
        string name = sensors.First(sensor => sensor.Id == firstSamples.Sensors[row]).Name;
        SampleValue value = firstSamples.ValueAt(row);
        string text = value.Kind == ValueKind.Text ? MessageText.Quote(value.Text) : CellText.Of(value);
        if (firstSamples.Statuses[row] != Status.Good)
        {
            text += $"  status {firstSamples.Statuses[row]}";
        }

        return $"{Timestamps.Format(firstSamples.Times[row])}  {Printable.Escape(name)}  {text}";
    }
}
