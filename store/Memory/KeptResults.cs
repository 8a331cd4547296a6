using System.Runtime.CompilerServices;
using SciTS.Store.Folding;

namespace SciTS.Store.Memory;

/// <summary>One sensor's summaries of the times [From, To). The first is the start of a bucket.</summary>
internal sealed record KeptSummaries(Stamp Stamp, long From, long To, Summary[] Summaries);

/// <summary>One sensor's last sample at or before a time.</summary>
internal sealed record KeptSample(Stamp Stamp, Reading? Reading);

/// <summary>What was read of single sensors before. It holds for as long as the sensor's stamp is the same.</summary>
internal sealed class KeptResults(long maxBytes)
{
    private const int EntryBytes = 160;

    public BoundedCache<(ulong Sensor, long BucketWidth, Needs Needs), KeptSummaries> Summaries { get; } =
        new(maxBytes / 8 * 7, kept => EntryBytes + ((long)kept.Summaries.Length * Unsafe.SizeOf<Summary>()));

    public BoundedCache<(ulong Sensor, bool OnlyCounted, long Until), KeptSample> Samples { get; } =
        new(maxBytes / 8, _ => EntryBytes);
}
