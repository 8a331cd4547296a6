using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import;

/// <summary>One of a file's sensors, and what its values have been so far.</summary>
/// <param name="written">Its name in the file.</param>
/// <param name="name">Its name in the store.</param>
internal sealed class FileSensor(string written, string name)
{
    public string Written { get; } = written;

    public string Name { get; } = name;

    public ulong Id { get; } = SensorNames.IdOf(name);

    /// <summary>Its unit in the file.</summary>
    public string? Unit { get; set; }

    /// <summary>The unit that the user wants it stored in.</summary>
    public string? ChosenUnit { get; init; }

    public string? StoredUnit => ChosenUnit ?? Unit;

    /// <summary>The power of ten that turns <see cref="Unit"/> into <see cref="ChosenUnit"/>.</summary>
    public int Power { get; set; }

    /// <summary>Whether its cells so far have each had <see cref="Unit"/> after their number.</summary>
    public bool HasUnitInCells { get; set; }

    public bool IsAlwaysText { get; init; }

    public bool HasNumbers { get; set; }

    public bool HasText { get; set; }

    /// <summary>Whether it has text that may be a mistyped number.</summary>
    public bool HasWords { get; set; }

    public long Samples { get; set; }

    /// <summary>Of its finite values, without those that may stand for no value.</summary>
    public double Min { get; set; } = double.PositiveInfinity;

    public double Max { get; set; } = double.NegativeInfinity;

    public long LastTime { get; set; } = long.MinValue;

    public bool HasSteppedBack { get; set; }

    /// <summary>For tables in which each sensor has rows of its own.</summary>
    public RowOrder Order => field ??= new RowOrder();

    public LastCells LastCells => field ??= new LastCells();
}

/// <summary>A file's sensors by the names that it gives them.</summary>
internal sealed class FileSensors(string file, ImportOptions options, Conclusions conclusions)
{
    private readonly Dictionary<string, FileSensor>.AlternateLookup<ReadOnlySpan<char>> all = new Dictionary<
        string,
        FileSensor
    >().GetAlternateLookup<ReadOnlySpan<char>>();
    private long nameCharacters;

    /// <summary>Those with samples, in the order of their first.</summary>
    public List<FileSensor> Used { get; } = [];

    public FileSensor Named(ReadOnlySpan<char> written)
    {
        if (all.TryGetValue(written, out FileSensor? known))
        {
            return known;
        }

        return Add(written.ToString());
    }

    /// <summary>To be called at a sensor's first sample.</summary>
    public SensorChange Use(FileSensor sensor, Action<string> note)
    {
        Used.Add(sensor);
        if (options.Sensor is not null && Used.Count > 1)
        {
            throw new InputException(
                "--sensor names the sensor of a file that has one, "
                    + $"but {file} has {Words.Quote(Used[0].Written)} and {Words.Quote(sensor.Written)}.",
                "Leave --sensor out. --prefix puts a text before every name, and --ignore leaves a column out."
            );
        }

        if (sensor is { Unit: { } written, ChosenUnit: { } chosen } && written != chosen)
        {
            if (Units.Differ(written, chosen))
            {
                throw new InputException(
                    $"{file} has {Words.Quote(sensor.Name)} in {Words.Quote(written)}, "
                        + $"which no power of ten turns into {Words.Quote(chosen)}.",
                    "Convert the values in the file, or keep them apart with --prefix in place of --unit."
                );
            }

            sensor.Power = Units.PowerBetween(written, chosen) ?? 0;
            string change = sensor.Power == 0 ? "relabelled" : "converted";
            note($"{Words.Quote(sensor.Name)} is {change} from {Words.Quote(written)} to {Words.Quote(chosen)}");
        }

        return new SensorChange(sensor.Name) { Unit = sensor.StoredUnit };
    }

    private FileSensor Add(string written)
    {
        string name = options.Prefix + (options.Sensor ?? written);
        if (Encoding.UTF8.GetByteCount(name) > SensorNames.MaxBytes)
        {
            throw new InputException(
                $"{file}: the name {Words.Quote(name)} is longer than {SensorNames.MaxBytes:N0} bytes.",
                "Shorten it."
            );
        }

        nameCharacters += name.Length;
        if (all.Dictionary.Count == ImportLimits.Sensors || nameCharacters > ImportLimits.NameCharacters)
        {
            throw new InputException(
                $"{file} has more than {ImportLimits.Sensors:N0} sensors, "
                    + $"or more than {ImportLimits.NameCharacters:N0} characters in their names.",
                "Check that the names hold no counter or time. If they are right, split the file by sensor."
            );
        }

        return all.Dictionary[written] = new FileSensor(written, name)
        {
            IsAlwaysText = options.TextSensors.Contains(written) || options.TextSensors.Contains(name),
            ChosenUnit = options.Units.GetValueOrDefault(name) ?? options.Units.GetValueOrDefault(written),
            HasNumbers = conclusions.HoldsNumbers(written),
        };
    }
}
