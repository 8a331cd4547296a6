using SciTS.Core;

namespace SciTS.Sizing;

/// <summary>The queue that <c>scits-daq relay</c> needs for one collector, if it empties between bursts.</summary>
/// <param name="BurstBytes">UDP payload.</param>
/// <param name="ArrivalGbps">Null if the burst may come all at once.</param>
public sealed record RelayMemory(long BurstBytes, double DrainGbps, double? ArrivalGbps, int PacketBytes)
{
    public const int DefaultPacketBytes = 1472;

    // The relay keeps a time, a length, the EtherType and the IP and UDP headers. A link carries 38 bytes of Ethernet
    // beside those headers.
    private const int QueuedOverhead = 16 + 2 + 28,
        WireOverhead = 38 + 28;

    public long Packets => (BurstBytes + PacketBytes - 1) / PacketBytes;

    public long QueueBytes =>
        Math.Max(1, (long)Math.Ceiling((Packets * (1 - (DrainGbps / ArrivalGbps ?? 0))) - 1e-9))
        * ((PacketBytes + QueuedOverhead + 7) / 8 * 8);

    public double DrainSeconds => 8.0 * Packets * (PacketBytes + WireOverhead) / (DrainGbps * 1e9);

    public static RelayMemory? Of(long? burstBytes, double? drainGbps, double? arrivalGbps, int? packetBytes) =>
        (burstBytes, drainGbps, arrivalGbps, packetBytes) switch
        {
            (null, null, null, null) => null,
            (> 1L << 50, _, _, _) => throw new InputException(
                "--burst is more than any memory holds.",
                "Give the size of one event, such as 1.5MiB."
            ),
            ({ } burst, { } drain, _, _) => new(burst, drain, arrivalGbps, packetBytes ?? DefaultPacketBytes),
            _ => throw new InputException(
                "The relay's memory needs both --burst and --drain-gbps.",
                "Give both, such as --burst 1.5MiB --drain-gbps 1."
            ),
        };
}
