namespace SciTS.Ingest;

/// <summary>
/// The runtime lets large dead buffers pile up in proportion to the live ones, which would double the store's memory.
/// </summary>
internal static class Garbage
{
    private const long MostGrowth = 32 << 20;
    private const long UsualHeap = 200 << 20;
    private const long FirstRecheckMilliseconds = 2000;
    private const long LongestRecheckMilliseconds = 300_000;

    private static readonly Lock Collecting = new();
    private static long heapAfterwards;
    private static long collectedAt;
    private static long recheckMilliseconds;

    /// <summary>For the end of a request or a block. It costs nothing unless much has been left behind.</summary>
    public static void CollectIfMuch()
    {
        lock (Collecting)
        {
            // What was live at the last collection may have died since. A heap that stays large, as a big bridge's, is
            // tried ever more rarely.
            bool mayHaveShrunk =
                heapAfterwards > UsualHeap && Environment.TickCount64 - collectedAt > recheckMilliseconds;
            bool hasGrown = GC.GetTotalMemory(forceFullCollection: false) - heapAfterwards > MostGrowth;
            if (mayHaveShrunk || hasGrown)
            {
                recheckMilliseconds = hasGrown
                    ? FirstRecheckMilliseconds
                    : Math.Min(2 * recheckMilliseconds, LongestRecheckMilliseconds);
                GC.Collect(GC.MaxGeneration, GCCollectionMode.Aggressive, blocking: true, compacting: true);
                heapAfterwards = GC.GetTotalMemory(forceFullCollection: false);
                collectedAt = Environment.TickCount64;
            }
        }
    }
}
