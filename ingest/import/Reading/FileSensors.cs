using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Reading;

/// <summary>A file's sensors by the names that it gives them.</summary>
internal sealed class FileSensors(string file, ImportOptions options, Inferences inferences)
{
    private readonly Dictionary<string, FileSensor> byWrittenName = [];
    private long nameCharacters;

    /// <summary>The sensors that have samples, in the order of their first sample.</summary>
    public List<FileSensor> Used { get; } = [];

    public FileSensor GetOrAdd(ReadOnlySpan<char> written)
    {
        if (byWrittenName.GetAlternateLookup<ReadOnlySpan<char>>().TryGetValue(written, out FileSensor? known))
        {
            return known;
        }

        return Add(written.ToString());
    }

    /// <summary>Registers a sensor at its first sample, and returns its entry for the catalog.</summary>
    public SensorChange Register(FileSensor sensor, Action<string> note)
    {
        Used.Add(sensor);
        if (options.Sensor is not null && Used.Count > 1)
        {
            throw new InputException(
                "--sensor names the sensor of a file that has one, "
                    + $"but {file} has {MessageText.Quote(Used[0].NameInFile)} and "
                    + $"{MessageText.Quote(sensor.NameInFile)}.",
                "Leave --sensor out. --prefix puts a text before every name, and --ignore leaves a column out."
            );
        }

        if (sensor is { Unit: { } written, ChosenUnit: { } chosen } && written != chosen)
        {
            if (Units.Differ(written, chosen))
            {
                throw new InputException(
                    $"{file} has {MessageText.Quote(sensor.Name)} in {MessageText.Quote(written)}, "
                        + $"which no power of ten turns into {MessageText.Quote(chosen)}.",
                    "Convert the values in the file, or keep them apart with --prefix in place of --unit."
                );
            }

            sensor.Power = Units.PowerBetween(written, chosen) ?? 0;
            string change = sensor.Power == 0 ? "relabelled" : "converted";
            note(
                $"{MessageText.Quote(sensor.Name)} is {change} from {MessageText.Quote(written)} to "
                    + $"{MessageText.Quote(chosen)}"
            );
        }

        return new SensorChange(sensor.Name) { Unit = sensor.StoredUnit };
    }

    private FileSensor Add(string written)
    {
        string name = options.Prefix + (options.Sensor ?? written);
        if (Encoding.UTF8.GetByteCount(name) > SensorNames.MaxBytes)
        {
            throw new InputException(
                $"{file}: the name {MessageText.Quote(name)} is longer than {SensorNames.MaxBytes:N0} bytes.",
                "Shorten it."
            );
        }

        nameCharacters += name.Length;
        if (byWrittenName.Count == ImportLimits.Sensors || nameCharacters > ImportLimits.NameCharacters)
        {
            throw new InputException(
                $"{file} has more than {ImportLimits.Sensors:N0} sensors, "
                    + $"or more than {ImportLimits.NameCharacters:N0} characters in their names.",
                "Check that the names hold no counter or time. If they are right, split the file by sensor."
            );
        }

        var sensor = new FileSensor(written, name)
        {
            IsAlwaysText = options.TextSensors.Contains(written) || options.TextSensors.Contains(name),
            ChosenUnit = options.Units.GetValueOrDefault(name) ?? options.Units.GetValueOrDefault(written),
            HasNumbers = inferences.HoldsNumbers(written),
        };
        byWrittenName.Add(written, sensor);
        return sensor;
    }
}
