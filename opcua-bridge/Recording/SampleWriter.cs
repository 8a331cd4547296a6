using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.Recording;

/// <summary>Puts a variable's value into the outbox as the samples of its sensors.</summary>
internal sealed class SampleWriter(RecordingState state, Outbox outbox, Counts counts, CatalogWriter catalog)
{
    public ValueDecoder Decoder { get; set; } = new(new DataTypes(), []);

    /// <param name="isNewest">
    /// False for a value from the history, which says nothing of the elements that an array has now.
    /// </param>
    public void Write(Variable variable, in DataValue value, long time, bool isNewest)
    {
        counts.Values++;
        if (
            !value.IsBad
            && variable is { Sensors: [var sensor], SensorsBySuffix: null }
            && ValueDecoder.TryNumber(value, out SampleValue number)
        )
        {
            outbox.Pending.Samples.Add(sensor.Id, time, number, value.Status);
            variable.DecodingProblem = null;
        }
        else
        {
            WriteParts(variable, value, time, isNewest);
        }

        catalog.AnnounceNewSensors(variable);
    }

    /// <summary>
    /// Learns the sensors of a value that is not stored, because a gap has to name the sensors that it would have gone
    /// to.
    /// </summary>
    public void Recognise(Variable variable, in DataValue value)
    {
        if (variable.Sensors.Count == 0)
        {
            foreach (Part part in PartsOf(variable, value, out _))
            {
                SensorOf(variable, part.Suffix).IsPresent = !value.IsBad;
            }

            catalog.Announce(variable);
        }
    }

    private void WriteParts(Variable variable, in DataValue value, long time, bool isNewest)
    {
        bool setsShape = isNewest && !value.IsBad;
        List<Sensor> absent = setsShape ? variable.Sensors.FindAll(sensor => sensor.IsPresent) : [];
        foreach (Sensor sensor in absent)
        {
            sensor.IsPresent = false;
        }

        foreach (Part part in PartsOf(variable, value, out uint status))
        {
            Sensor sensor = SensorOf(variable, part.Suffix);
            sensor.IsPresent |= setsShape;
            outbox.Pending.Samples.Add(sensor.Id, time, part.Value, status);
        }

        bool hasNewShape =
            absent.Exists(sensor => !sensor.IsPresent)
            || absent.Count != variable.Sensors.Count(sensor => sensor.IsPresent);
        if (setsShape && hasNewShape)
        {
            state.Changed(variable);
        }

        // Otherwise an array that has shrunk would seem to have kept its last elements.
        foreach (Sensor sensor in absent.Where(sensor => !sensor.IsPresent))
        {
            outbox.Pending.Samples.Add(sensor.Id, time, ValueDecoder.Missing, StatusCodes.BadNoData);
        }
    }

    private List<Part> PartsOf(Variable variable, in DataValue value, out uint status)
    {
        status = value.Status;

        // Servers often send the last good value beside a Bad status. It is no measurement.
        if (value.IsBad)
        {
            IEnumerable<string> suffixes = variable.SensorsBySuffix?.Keys ?? (IEnumerable<string>)[""];
            return [.. suffixes.Select(suffix => new Part(suffix, ValueDecoder.Missing))];
        }

        try
        {
            List<Part> parts = Decoder.Decode(value, variable.Found?.Type ?? default);
            variable.DecodingProblem = null;
            if (parts.Count > 0 || variable.Sensors.Count > 0)
            {
                return parts;
            }

            // An array that has never had an element is NaN under its bare name.
            return [new Part("", ValueDecoder.Missing)];
        }
        catch (InvalidDataException error)
        {
            counts.ValuesUndecoded++;
            variable.DecodingProblem = error.Message;
            status = StatusCodes.BadDataTypeIdUnknown;
            return [new Part("", SampleValue.Of(Convert.ToBase64String(value.Variant)))];
        }
    }

    private Sensor SensorOf(Variable variable, string suffix)
    {
        if (variable.SensorOf(suffix) is { } known)
        {
            return known;
        }

        // Another variable may have the name that this element would get.
        bool isNameTaken = suffix.Length > 0 && state.Named(variable.Name + suffix) is not null;
        return variable.AddSensor(isNameTaken ? $@"\{suffix}" : suffix);
    }
}
