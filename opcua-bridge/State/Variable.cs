using System.IO.Hashing;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.State;

/// <summary>
/// Enough of a value to know it again. Its time alone is not: a server may give many values the same.
/// </summary>
/// <param name="Print">A hash of the value and its status, or 0 for a mark that is only a time.</param>
internal readonly record struct Mark(long Time, ulong Print)
{
    // The code and the limit bits. The others say how a value travelled.
    private const uint LastingBits = 0xFFFF_0300;

    public static Mark Of(in DataValue value, long time)
    {
        // A number goes by its value, because a historian may give a Float back as a Double.
        ReadOnlySpan<byte> bytes = value.IsBad ? [] : value.Variant;
        Span<double> number = stackalloc double[2];
        bool isNumber = !value.IsBad & ValueDecoder.TryNumber(value, out SampleValue sample);
        (number[0], number[1]) = (sample.Number, sample.Remainder);
        return new Mark(
            time,
            XxHash3.HashToUInt64(isNumber ? MemoryMarshal.AsBytes(number) : bytes, value.Status & LastingBits) | 1
        );
    }
}

/// <summary>Changes may have been missed since this time, until the variable's next value.</summary>
/// <param name="Outage">The server's gap that covers it. Null if the variable needs a gap of its own.</param>
internal sealed record Doubt(long Since, string Cause, Outage? Outage);

/// <summary>The changes between two stored values, which the server's history may still have.</summary>
/// <param name="Until">The end of the doubt.</param>
internal sealed record Hole(Doubt Doubt, Mark To, long Until)
{
    /// <summary>It moves on as values are read.</summary>
    public required Mark From { get; set; }

    /// <summary>
    /// From when on the history is believed: 0 until it has given a value, and never if it has contradicted us.
    /// </summary>
    public long HistoryStart { get; set; }

    /// <summary>Not kept over a restart, like <see cref="DueAt"/>.</summary>
    public int Attempts { get; set; }

    public long DueAt { get; set; }

    /// <summary>How often the connection has ended, or the reply been too large, while it was being read.</summary>
    public int Mishaps { get; set; }
}

/// <summary>A monitored item.</summary>
/// <param name="Key">A hash of the node and the settings that it was made with.</param>
/// <param name="Id">Null until the server has confirmed it.</param>
/// <param name="IsUnfiltered">Whether the server refused its deadband.</param>
internal sealed record Item(
    Subscription Subscription,
    uint Handle,
    ulong Key,
    uint? Id = null,
    uint QueueSize = 0,
    bool IsUnfiltered = false
)
{
    /// <summary>The key of one that is to be deleted.</summary>
    public const ulong Stale = 0;

    /// <summary>As the server has revised it.</summary>
    public TimeSpan Sampling { get; init; }
}

/// <summary>A scalar variable has one, and an array or a structure one for each element.</summary>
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

    // What the journal keeps. Whoever changes it tells RecordingState.

    /// <summary>The newest value that was stored.</summary>
    public Mark Last { get; set; }

    public Item? Item { get; set; }

    public Doubt? Doubt { get; set; }

    public Hole[] Holes { get; set; } = [];

    /// <summary>The node id in the settings, and what it stood for, with its namespace's URI.</summary>
    public (string Written, string Meant)? Choice { get; set; }

    /// <summary>Hashes of the properties that were last sent to the catalog, and to how many of its sensors.</summary>
    public (ulong Print, int Sensors) Described { get; set; }

    public Timing Timing { get; set; }

    public List<Sensor> Sensors { get; } = new(1);

    /// <summary>Null while it has had only scalars.</summary>
    public Dictionary<string, Sensor>? SensorsBySuffix { get; private set; }

    // What is found out again after a start.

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
    public bool IsAwaited { get; set; }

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
        SensorsBySuffix ??= ending.Length > 0 ? Sensors.ToDictionary(_ => "") : null;
        Sensors.Add(new Sensor(Name + ending));
        SensorsBySuffix?.Add(ending.TrimStart('\\'), Sensors[^1]);
        return Sensors[^1];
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
    Mark,
    All,
}
