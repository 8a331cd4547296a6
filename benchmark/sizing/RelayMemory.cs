using SciTS.Core;

namespace SciTS.Sizing;

/// <summary>The queue that <c>scits-daq relay</c> needs for one collector, if it empties between bursts.</summary>
/// <param name="BurstBytes">UDP payload.</param>
/// <param name="ArrivalGbps">Null if the burst may come all at once.</param>
public sealed record RelayMemory(long BurstBytes, double DrainGbps, double? ArrivalGbps, int PacketBytes)
{
    public const int DefaultPacketBytes = 1472;

    // With each packet the relay queues a time, a length, the EtherType, and the IP and UDP headers.
    private const int QueuedOverhead = 16 + 2 + 28;

    // A link carries 38 bytes of Ethernet framing beside the IP and UDP headers.
    private const int WireOverhead = 38 + 28;

    public long Packets => (BurstBytes + PacketBytes - 1) / PacketBytes;

    public long QueueBytes
    {
        get
        {
            double drainedShare = (DrainGbps / ArrivalGbps) ?? 0;
            long queuedPackets = Math.Max(1, (long)Math.Ceiling((Packets * (1 - drainedShare)) - 1e-9));
            int alignedBytes = (PacketBytes + QueuedOverhead + 7) / 8 * 8;
            return queuedPackets * alignedBytes;
        }
    }

    public double DrainSeconds => 8.0 * Packets * (PacketBytes + WireOverhead) / (DrainGbps * 1e9);

    /// <returns>Null if none of the options was given.</returns>
    public static RelayMemory? Of(long? burstBytes, double? drainGbps, double? arrivalGbps, int? packetBytes)
    {
        if (burstBytes is null && drainGbps is null && arrivalGbps is null && packetBytes is null)
        {
            return null;
        }

        if (burstBytes > 1L << 50)
        {
            throw new InputException(
                "--burst is more than any memory holds.",
                "Give the size of one event, such as 1.5MiB."
            );
        }

        if (burstBytes is null || drainGbps is null)
        {
            throw new InputException(
                "The relay's memory needs both --burst and --drain-gbps.",
                "Give both, such as --burst 1.5MiB --drain-gbps 1."
            );
        }

        return new RelayMemory(burstBytes.Value, drainGbps.Value, arrivalGbps, packetBytes ?? DefaultPacketBytes);
    }
}
