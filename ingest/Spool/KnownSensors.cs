using System.Collections.Concurrent;
using System.IO.Hashing;
using System.Text;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>A sensor's id, and a second hash of its name that tells two names with one id apart.</summary>
internal readonly record struct SensorPrint(ulong Id, uint Check)
{
    public static SensorPrint Of(ReadOnlySpan<byte> name) => new(SensorNames.IdOf(name), (uint)XxHash3.HashToUInt64(name));

    public static SensorPrint Of(string name) => Of(Encoding.UTF8.GetBytes(name));
}

/// <summary>Every sensor that the spool or the store has seen, without the names. Any thread may use it.</summary>
internal sealed class KnownSensors
{
    /// <summary>Ids up to this belong to the marks of blocks.</summary>
    public const ulong LastReservedId = uint.MaxValue;

    private readonly ConcurrentDictionary<ulong, (uint Check, int Round)> sensors = [];
    private int count;
    private volatile int round = 1;

    public int Count => count;

    public IEnumerable<SensorPrint> All => sensors.Select(sensor => new SensorPrint(sensor.Key, sensor.Value.Check));

    public bool Has(ulong id) => sensors.ContainsKey(id);

    public bool Collides(SensorPrint sensor) =>
        sensor.Id <= LastReservedId || (sensors.TryGetValue(sensor.Id, out (uint Check, int Round) known) && known.Check != sensor.Check);

    /// <summary>Whether its samples need no announcement beside them.</summary>
    public bool IsAnnounced(SensorPrint sensor) => sensors.TryGetValue(sensor.Id, out (uint Check, int Round) known) && known == (sensor.Check, round);

    /// <param name="announced">Whether its name has just been written to the spool.</param>
    public void Add(SensorPrint sensor, bool announced)
    {
        (uint, int) entry = (sensor.Check, announced ? round : 0);
        if (sensors.TryAdd(sensor.Id, entry))
        {
            Interlocked.Increment(ref count);
        }
        else if (announced)
        {
            sensors[sensor.Id] = entry;
        }
    }

    /// <summary>For when earlier announcements may reach the store late, or never.</summary>
    public void AskForNewAnnouncements() => Interlocked.Increment(ref round);
}
