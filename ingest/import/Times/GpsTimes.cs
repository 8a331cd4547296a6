using SciTS.Core;

namespace SciTS.Ingest.Import.Times;

/// <summary>GPS time counts from 6 January 1980, and runs ahead of UTC by the leap seconds since then.</summary>
internal static class GpsTimes
{
    public const long Origin = 315_964_800 * Timestamps.NanosecondsPerSecond;

    // The GPS second of each leap second, up to that at the end of 2016.
    private static readonly long[] Leaps =
    [
        46_828_800,
        78_364_801,
        109_900_802,
        173_059_203,
        252_028_804,
        315_187_205,
        346_723_206,
        393_984_007,
        425_520_008,
        457_056_009,
        504_489_610,
        551_750_411,
        599_184_012,
        820_108_813,
        914_803_214,
        1_025_136_015,
        1_119_744_016,
        1_167_264_017,
    ];

    /// <param name="withoutLeaps">The GPS count added to <see cref="Origin"/>, in nanoseconds.</param>
    public static long ToUtc(long withoutLeaps)
    {
        long seconds = (withoutLeaps / Timestamps.NanosecondsPerSecond) - (Origin / Timestamps.NanosecondsPerSecond);
        return withoutLeaps - (Leaps.Count(leap => leap <= seconds) * Timestamps.NanosecondsPerSecond);
    }
}
