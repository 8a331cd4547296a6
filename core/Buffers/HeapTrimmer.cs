namespace SciTS.Core.Buffers;

/// <summary>
/// Collects garbage after large requests and blocks. The runtime lets large dead buffers pile up in proportion to the
/// live ones, even with its settings for saving memory. docs/reference/figures.md has what this saves.
/// </summary>
public static class HeapTrimmer
{
    private const long MinGrowthBytes = 32 << 20;
    private const long NormalHeapBytes = 400 << 20;
    private const long MinRecheckMilliseconds = 2000;
    private const long MaxRecheckMilliseconds = 300_000;

    private static readonly Lock Collecting = new();
    private static long heapAfterCollection;
    private static long lastCollectionTicks;
    private static long recheckMilliseconds;

    /// <summary>Costs next to nothing unless much garbage has been left behind.</summary>
    public static void TrimIfNeeded()
    {
        lock (Collecting)
        {
            // A collection stops every query for a time that grows with the heap, so a large heap gets fewer.
            long allowedGrowth = Math.Max(MinGrowthBytes, heapAfterCollection / 3);
            if (GC.GetTotalMemory(forceFullCollection: false) - heapAfterCollection > allowedGrowth)
            {
                recheckMilliseconds = MinRecheckMilliseconds;
                Collect();
                return;
            }

            // What was alive at the last collection may have died since. A heap that stays large, such as a big
            // bridge's, is tried less and less often.
            bool isRecheckDue = Environment.TickCount64 - lastCollectionTicks > recheckMilliseconds;
            if (heapAfterCollection > NormalHeapBytes && isRecheckDue)
            {
                recheckMilliseconds = Math.Min(2 * recheckMilliseconds, MaxRecheckMilliseconds);
                Collect();
            }
        }
    }

    private static void Collect()
    {
        GC.Collect(GC.MaxGeneration, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        heapAfterCollection = GC.GetTotalMemory(forceFullCollection: false);
        lastCollectionTicks = Environment.TickCount64;
    }
}
