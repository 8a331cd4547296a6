using System.IO.Hashing;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.State;

/// <summary>
/// Identifies a value, so that it is known when it comes again. Its time alone is not enough: a server may give many
/// values the same.
/// </summary>
/// <param name="Hash">A hash of the value and its status, or 0 where only a time is known.</param>
internal readonly record struct ValueStamp(long Time, ulong Hash)
{
    /// <summary>The hash of a value is always odd, so this one equals none.</summary>
    public const ulong NoValuesHash = 2;

    // These are the code and the limit bits. The others say how a value travelled.
    private const uint LastingBits = 0xFFFF_0300;

    public static ValueStamp Of(in DataValue value, long time)
    {
        Span<double> number = stackalloc double[2];
        scoped ReadOnlySpan<byte> bytes = value.Variant;
        if (value.IsBad)
        {
            bytes = [];
        }
        else if (ValueDecoder.TryNumber(value, out SampleValue sample))
        {
            // A number goes by its value, because a historian may give a Float back as a Double.
            number[0] = sample.Number;
            number[1] = sample.Remainder;
            bytes = MemoryMarshal.AsBytes(number);
        }

        return new ValueStamp(time, XxHash3.HashToUInt64(bytes, value.Status & LastingBits) | 1);
    }
}

/// <summary>Changes may have been missed since this time, until the variable's next value.</summary>
/// <param name="Outage">The server's gap that covers it. Null if the variable needs a gap of its own.</param>
internal sealed record SuspectedLoss(long Since, string Cause, Outage? Outage);

/// <summary>The changes between two stored values, which the server's history may still have.</summary>
/// <param name="Until">The end of the suspected loss.</param>
internal sealed record PendingGap(SuspectedLoss Loss, ValueStamp To, long Until)
{
    /// <summary>It moves on as values are read.</summary>
    public required ValueStamp From { get; set; }

    /// <summary>
    /// From when on the history is believed: 0 until it has given a value, and never if it has contradicted us.
    /// </summary>
    public long HistoryStart { get; set; }

    /// <summary>It is not kept over a restart, and neither is <see cref="DueAt"/>.</summary>
    public int Attempts { get; set; }

    public long DueAt { get; set; }

    /// <summary>How often the connection has ended, or the reply been too large, while it was being read.</summary>
    public int FailedReads { get; set; }
}

/// <summary>A monitored item.</summary>
/// <param name="Key">A hash of the node and the settings that it was made with.</param>
/// <param name="Id">Null until the server has confirmed it.</param>
/// <param name="IsUnfiltered">Whether the server refused its deadband.</param>
internal sealed record MonitoredItem(
    Subscription Subscription,
    uint Handle,
    ulong Key,
    uint? Id = null,
    uint QueueSize = 0,
    bool IsUnfiltered = false
)
{
    /// <summary>The key of an item that is to be deleted.</summary>
    public const ulong Stale = 0;

    /// <summary>The sampling interval, as the server has revised it.</summary>
    public TimeSpan Sampling { get; init; }
}

/// <summary>A scalar variable has one sensor, and an array or a structure one for each element.</summary>
internal sealed class Sensor(string name)
{
    public string Name { get; } = name;

    public ulong Id { get; } = SensorNames.IdOf(name);

    /// <summary>Whether the variable's last value had this element.</summary>
    public bool IsPresent { get; set; }
}

/// <summary>All that the bridge knows of one variable. It is known by its name, which outlasts its node id.</summary>
/// <param name="slot">Its number in the journal.</param>
internal sealed class Variable(int slot, string name)
{
    public int Slot { get; } = slot;

    public string Name { get; } = name;

    // The journal keeps the following. Whoever changes them tells RecordingState.

    /// <summary>The newest value that was stored.</summary>
    public ValueStamp Last { get; set; }

    public MonitoredItem? Item { get; set; }

    public SuspectedLoss? SuspectedLoss { get; set; }

    public PendingGap[] PendingGaps { get; set; } = [];

    /// <summary>The node id in the settings, and what it stood for, with its namespace's URI.</summary>
    public (string Written, string Meant)? Choice { get; set; }

    /// <summary>Hashes of the properties that were last sent to the catalog, and to how many of its sensors.</summary>
    public (ulong Hash, int Sensors) Described { get; set; }

    public Timing Timing { get; set; }

    public List<Sensor> Sensors { get; } = new(1);

    /// <summary>Null while it has had only scalars.</summary>
    public Dictionary<string, Sensor>? SensorsBySuffix { get; private set; }

    // The following are found out again after a start.

    /// <summary>Null unless the last search found it.</summary>
    public FoundVariable? Found { get; set; }

    /// <summary>Whether the settings still choose it, although it was not found.</summary>
    public bool IsMissing { get; set; }

    /// <summary>Why the server does not monitor it.</summary>
    public uint? Refusal { get; set; }

    /// <summary>Why the store does not take it. That lasts until a restart.</summary>
    public RefusedException? StoreRefusal { get; set; }

    /// <summary>Why it is polled against its settings.</summary>
    public uint? PolledFor { get; set; }

    /// <summary>
    /// Whether its next value is the first of a new item, which tells how it is and not that it changed.
    /// </summary>
    public bool AwaitsFirstValue { get; set; }

    public uint LastStatus { get; set; }

    public double LastNumber { get; set; } = double.NaN;

    public string? DecodingProblem { get; set; }

    public uint? HistoryRefusal { get; set; }

    /// <summary>In which of the sink's rounds how many of its sensors were announced.</summary>
    public (int Round, int Sensors) Announced { get; set; }

    /// <summary>The sampling interval that the catalog was last told since the start.</summary>
    public TimeSpan? AnnouncedSampling { get; set; }

    public Unsaved Unsaved { get; set; }

    public bool IsWanted => Found is not null && StoreRefusal is null;

    public bool IsPolled => IsWanted && Item is null && (Found!.Capture.Poll is not null || PolledFor is not null);

    public bool IsRecorded => Item is not null || IsPolled;

    public bool IsFailing =>
        !IsRecorded && (IsMissing || (Found is not null && (Refusal is not null || StoreRefusal is not null)));

    public Sensor? SensorOf(string suffix)
    {
        if (SensorsBySuffix is { } known)
        {
            return known.GetValueOrDefault(suffix);
        }

        if (suffix.Length != 0)
        {
            return null;
        }

        return Sensors.FirstOrDefault();
    }

    /// <param name="ending">The suffix, with a backslash before it where another variable has that name.</param>
    public Sensor AddSensor(string ending)
    {
        if (ending.Length > 0)
        {
            SensorsBySuffix ??= Sensors.ToDictionary(_ => "");
        }

        var sensor = new Sensor(Name + ending);
        Sensors.Add(sensor);
        SensorsBySuffix?.Add(ending.TrimStart('\\'), sensor);
        return sensor;
    }
}

/// <summary>What the time of a variable's last change was worth.</summary>
internal enum Timing : byte
{
    Timely,

    /// <summary>It was no later than the one before, so its times say nothing of when it changes.</summary>
    Frozen,

    /// <summary>
    /// It lay in a time that was taken to be known, so what is missed lies earlier than an interruption.
    /// </summary>
    Behind,

    /// <summary>It was far from the server's clock, as from a device that has local time or none.</summary>
    Shifted,
}

internal enum Unsaved : byte
{
    Nothing,
    LastValue,
    All,
}
