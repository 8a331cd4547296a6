using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Ingest.Import.Storing;

namespace SciTS.Ingest.Import;

/// <summary>What reading a whole file found.</summary>
public sealed class Survey
{
    private const int Shown = 20;

    private readonly SampleBatch first = new();
    private long previous = long.MinValue;

    public long Samples => Fingerprint.Count;

    public int Sensors { get; private set; }

    public long Missing { get; private set; }

    public long BadRows { get; private set; }

    public bool LeftLastLineOut { get; private set; }

    /// <summary>How the file is written, and what in it is no sample.</summary>
    public IReadOnlyList<string> Findings { get; private set; } = [];

    /// <summary>The first sensors and the first samples, as lines to show.</summary>
    public IReadOnlyList<string> Preview { get; private set; } = [];

    internal Fingerprint Fingerprint { get; } = new();

    /// <summary>
    /// The name of its checkpoint: the same for every copy of the file, however long. Null if it has no samples.
    /// </summary>
    internal string? Source { get; private set; }

    internal long Earliest { get; private set; } = long.MaxValue;

    /// <summary>Whether no sample is older than the one before it.</summary>
    internal bool IsInOrder { get; private set; } = true;

    /// <summary>The low half of each sensor's id.</summary>
    internal HashSet<uint> SensorIds { get; } = [];

    /// <summary>The unit of each sensor that has one, by its name.</summary>
    internal Dictionary<string, string> Units { get; private set; } = [];

    internal bool LastSampleMayBeCut { get; private set; }

    /// <summary>The file's contents in a line.</summary>
    public override string ToString() =>
        (
            Samples == 0
                ? "no samples"
                : $"{Words.Count(Samples, "sample")} of {Words.Count(Sensors, "sensor")}, "
                    + $"{Timestamps.Format(Earliest)} to {Timestamps.Format(Fingerprint.Latest)}"
        )
        + (Missing > 0 ? $"; {Words.Count(Missing, "missing value")}" : "")
        + (BadRows > 0 ? $"; {Words.Count(BadRows, "bad row")} skipped" : "")
        + (LeftLastLineOut ? "; the last line left out as unfinished, which --complete overrules" : "");

    internal void Add(SampleBatch samples)
    {
        Fingerprint.Add(samples, 0, samples.Count);
        foreach (long time in samples.Times)
        {
            (Earliest, IsInOrder, previous) = (Math.Min(Earliest, time), IsInOrder && time >= previous, time);
        }

        for (int row = 0; row < samples.Count && first.Count < Shown; row++)
        {
            first.Add(samples.Sensors[row], samples.Times[row], samples.ValueAt(row), samples.Statuses[row]);
        }
    }

    internal void Finish(Reading reading)
    {
        List<FileSensor> sensors = reading.Sensors.Used;
        Sensors = sensors.Count;
        Missing = reading.Missing;
        BadRows = reading.BadRows;
        LeftLastLineOut = reading.LeftLastLineOut;
        LastSampleMayBeCut = reading.LastSampleMayBeCut;
        Source = reading.Beginning is var (sensor, time) ? $"import/{reading.Layout}/{sensor:x16}/{time}" : null;
        SensorIds.UnionWith(sensors.Select(one => (uint)one.Id));
        Units = sensors.Where(one => one.StoredUnit is not null).ToDictionary(one => one.Name, one => one.StoredUnit!);
        string[] texts = [.. sensors.Where(one => one.HasText).Select(one => one.Name)];
        Findings =
        [
            .. reading.Findings,
            .. texts.Length > 0 ? [$"text, not numbers, in {Words.List(texts)}"] : Array.Empty<string>(),
        ];
        Preview =
        [
            .. sensors
                .Take(Shown)
                .Select(one =>
                    $"sensor {Words.Quote(one.Name)}{(one.StoredUnit is null ? "" : $" in {Printable.Escape(one.StoredUnit)}")}: "
                    + $"{Words.Count(one.Samples, "sample")}"
                ),
            .. Enumerable
                .Range(0, first.Count)
                .Select(row => Show(row, sensors.First(one => one.Id == first.Sensors[row]))),
        ];
    }

    private string Show(int row, FileSensor sensor)
    {
        SampleValue value = first.ValueAt(row);
        string text = value.Kind == ValueKind.Text ? Words.Quote(value.Text) : CellText.Of(value);
        uint status = first.Statuses[row];
        return $"{Timestamps.Format(first.Times[row])}  {Printable.Escape(sensor.Name)}  "
            + $"{text}{(status == Status.Good ? "" : $"  status {status}")}";
    }
}
