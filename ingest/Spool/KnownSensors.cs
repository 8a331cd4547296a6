using System.IO.Hashing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>A sensor's id, and a second hash of its name that tells two names with one id apart.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 4)]
internal readonly record struct SensorPrint(ulong Id, uint Check)
{
    public static SensorPrint Of(ReadOnlySpan<byte> name) =>
        new(SensorNames.IdOf(name), (uint)XxHash3.HashToUInt64(name));

    public static SensorPrint Of(string name) => Of(Encoding.UTF8.GetBytes(name));
}

/// <summary>
/// Every sensor that the spool or the store has seen, without the names. Any thread may use it, and only adding takes a
/// lock. It is one flat table, because a ConcurrentDictionary's cache misses took a quarter of the server's time.
/// </summary>
internal sealed class KnownSensors
{
    /// <summary>Ids up to this belong to the marks of blocks.</summary>
    public const ulong LastReservedId = uint.MaxValue;

    private readonly Lock adding = new();
    private volatile Slot[] slots = new Slot[1024];
    private volatile int round = 1;

    public int Count { get; private set; }

    public int Round => round;

    public IEnumerable<SensorPrint> All =>
        slots.Where(slot => slot.Id != 0).Select(slot => new SensorPrint(slot.Id, slot.Check));

    public bool Has(ulong id) => id > LastReservedId && Find(slots, id).Id == id;

    public bool Collides(SensorPrint sensor) =>
        sensor.Id <= LastReservedId || (Has(sensor.Id) && Find(slots, sensor.Id).Check != sensor.Check);

    /// <summary>Whether its samples need no announcement beside them.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool IsAnnounced(SensorPrint sensor)
    {
        ref Slot slot = ref Find(slots, sensor.Id);
        return Volatile.Read(ref slot.Id) == sensor.Id && slot.Check == sensor.Check && slot.Round == round;
    }

    public bool AreAnnounced(ReadOnlySpan<SensorPrint> all)
    {
        Slot[] table = slots;
        for (int index = 0; index < all.Length; index++)
        {
            Cache.Prefetch(ref table[Home(table, all[Math.Min(index + Cache.LookAhead, all.Length - 1)].Id)]);
            if (!IsAnnounced(all[index]))
            {
                return false;
            }
        }

        return true;
    }

    /// <param name="announced">Whether its name has just been written to the spool.</param>
    public void Add(SensorPrint sensor, bool announced)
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
                // The id goes in last, so that whoever finds it finds the rest too.
                slot.Check = sensor.Check;
                Volatile.Write(ref slot.Id, sensor.Id);
                Count++;
            }
        }
    }

    /// <summary>For when earlier announcements may reach the store late, or never.</summary>
    public void AskForNewAnnouncements() => Interlocked.Increment(ref round);

    // Each size has an order of its own, or a table that is filled in the order of a saved one would form long runs.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Home(Slot[] table, ulong id) =>
        (int)((id * (0x9E3779B97F4A7C15 + (2ul * (uint)table.Length))) >> 32) & (table.Length - 1);

    /// <summary>The slot with this id, or the empty one where it would go.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ref Slot Find(Slot[] table, ulong id)
    {
        int index = Home(table, id);
        while (Volatile.Read(ref table[index].Id) is not 0 and var found && found != id)
        {
            index = (index + 1) & (table.Length - 1);
        }

        return ref table[index];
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
