using System.Runtime.CompilerServices;
using SciTS.Core.Buffers;

namespace SciTS.Core.Recording;

/// <summary>
/// Every sensor that the spool or the store has seen, without the names. Any thread may use it, and only adding takes
/// a lock. It is one flat hash table, because a ConcurrentDictionary's cache misses took a quarter of the server's
/// time.
/// </summary>
public sealed class KnownSensors
{
    /// <summary>The ids up to this one are no sensors. The store uses them for the commit markers of blocks.</summary>
    public const ulong LastReservedId = uint.MaxValue;

    private const ulong GoldenRatio = 0x9E3779B97F4A7C15;

    private readonly Lock adding = new();
    private volatile Slot[] slots = new Slot[1024];
    private volatile int round = 1;

    public int Count { get; private set; }

    /// <summary>Rises whenever all sensors have to be announced again.</summary>
    public int AnnouncementRound => round;

    public IEnumerable<SensorKey> All =>
        slots.Where(slot => slot.Id != 0).Select(slot => new SensorKey(slot.Id, slot.Check));

    public bool Has(ulong id) => id > LastReservedId && Find(slots, id).Id == id;

    /// <summary>Whether the sensor's id is reserved, or belongs to another name.</summary>
    public bool Collides(SensorKey sensor) =>
        sensor.Id <= LastReservedId || (Has(sensor.Id) && Find(slots, sensor.Id).Check != sensor.Check);

    /// <summary>Whether the sensor's samples may be written without its name beside them.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool IsAnnounced(SensorKey sensor)
    {
        ref Slot slot = ref Find(slots, sensor.Id);
        return Volatile.Read(ref slot.Id) == sensor.Id && slot.Check == sensor.Check && slot.Round == round;
    }

    public bool AreAnnounced(ReadOnlySpan<SensorKey> sensors)
    {
        Slot[] table = slots;
        for (int index = 0; index < sensors.Length; index++)
        {
            int ahead = Math.Min(index + Prefetcher.LookAhead, sensors.Length - 1);
            Prefetcher.Prefetch(ref table[FirstSlotOf(table, sensors[ahead].Id)]);
            if (!IsAnnounced(sensors[index]))
            {
                return false;
            }
        }

        return true;
    }

    /// <param name="announced">Whether its name has just been written to the spool.</param>
    public void Add(SensorKey sensor, bool announced)
    {
        lock (adding)
        {
            if (2L * Count >= slots.Length)
            {
                Grow();
            }

            ref Slot slot = ref Find(slots, sensor.Id);
            if (announced)
            {
                slot.Round = round;
            }

            if (slot.Id != sensor.Id)
            {
                // The id goes in last, so that a reader who finds it finds the rest too.
                slot.Check = sensor.Check;
                Volatile.Write(ref slot.Id, sensor.Id);
                Count++;
            }
        }
    }

    /// <summary>Is called when earlier announcements may reach the store late, or never.</summary>
    public void AskForNewAnnouncements() => Interlocked.Increment(ref round);

    // The hash depends on the table's size. Otherwise a table that is filled in the order of a saved one would form
    // long runs of occupied slots.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int FirstSlotOf(Slot[] table, ulong id)
    {
        ulong multiplier = GoldenRatio + (2ul * (uint)table.Length);
        return (int)((id * multiplier) >> 32) & (table.Length - 1);
    }

    /// <summary>Finds the slot with this id, or the empty one where it would go.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ref Slot Find(Slot[] table, ulong id)
    {
        int index = FirstSlotOf(table, id);
        while (true)
        {
            ulong found = Volatile.Read(ref table[index].Id);
            if (found == id || found == 0)
            {
                return ref table[index];
            }

            index = (index + 1) & (table.Length - 1);
        }
    }

    private void Grow()
    {
        var larger = new Slot[2 * slots.Length];
        foreach (Slot slot in slots.Where(slot => slot.Id != 0))
        {
            Find(larger, slot.Id) = slot;
        }

        slots = larger;
    }

    private struct Slot
    {
        public ulong Id;
        public uint Check;
        public int Round;
    }
}
