using System.IO.Hashing;
using System.Text;
using SciTS.Core.Buffers;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// A delivery that is checked and encoded for the spool. That is done on its sender's thread, so that the thread which
/// syncs has little to do.
/// </summary>
public sealed class SpoolEntry : IDisposable
{
    private readonly PooledBytes record = new();
    private RecordHeader header;

    /// <param name="delivery">Each of its sensors must be announced in it, or known to the spool.</param>
    /// <exception cref="RefusedException">The delivery is not valid.</exception>
    public SpoolEntry(Delivery delivery)
    {
        Validate(delivery);
        Checkpoint = delivery.Checkpoint;
        Names = [.. delivery.Catalog.Select(sensor => sensor.Name)];
        Sensors = [.. Names.Select(SensorKey.Of)];

        // The header is written last, when the record's position is known.
        record.Reserve(RecordHeader.Size);
        record.Advance(RecordHeader.Size);
        DeliveryCodec.Encode(delivery, record);
        header = new RecordHeader
        {
            Length = record.Written.Count - RecordHeader.Size,
            Samples = delivery.Samples.Count,
            ContentHash = XxHash3.HashToUInt64(record.Written[RecordHeader.Size..]),
        };
    }

    internal RecordHeader Header => header;

    internal int Length => record.Written.Count;

    internal ArraySegment<byte> Content => record.Written[RecordHeader.Size..];

    internal Checkpoint? Checkpoint { get; }

    /// <summary>The names of the sensors that it announces.</summary>
    internal string[] Names { get; }

    internal SensorKey[] Sensors { get; }

    /// <summary>Becomes true when it is on disk, and false if it is a repeat of one that is.</summary>
    internal TaskCompletionSource<bool> Stored { get; } = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public void Dispose() => record.Dispose();

    /// <summary>Completes the header for this position, and gives the record's bytes.</summary>
    internal ReadOnlySpan<byte> Seal(SpoolPosition position, long now)
    {
        header.SamplesBefore = position.Samples;
        header.AcceptedAt = Math.Max(now, position.Time + 1);
        header.Write(record.Written, position.Offset);
        return record.Written;
    }

    private static void Validate(Delivery delivery)
    {
        if (WriteLimits.WeightOf(delivery.Samples) > WriteLimits.SamplesInRequest)
        {
            throw WriteLimits.TooManySamples();
        }

        foreach (SensorChange sensor in delivery.Catalog)
        {
            Validate(sensor);
        }

        if (delivery.Gaps.Exists(gap => gap.Start > gap.End))
        {
            throw new RefusedException(Refusal.Invalid, "A gap ends before it starts.", "Swap its start and end.");
        }

        if (
            delivery.Checkpoint is { } checkpoint
            && checkpoint.Source.Length + checkpoint.Value.Length > WriteLimits.CheckpointCharacters
        )
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"A checkpoint is longer than {WriteLimits.CheckpointCharacters} characters.",
                "Keep less in it."
            );
        }
    }

    private static void Validate(SensorChange sensor)
    {
        if (sensor.Name.Length == 0 || sensor.Tags.ContainsKey(""))
        {
            throw new RefusedException(Refusal.Invalid, "A sensor or one of its tags has no name.", "Give it one.");
        }

        if (Encoding.UTF8.GetByteCount(sensor.Name) > SensorNames.MaxBytes)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The name '{sensor.Name[..40]}...' is longer than {SensorNames.MaxBytes} bytes.",
                "Shorten it."
            );
        }
    }
}
