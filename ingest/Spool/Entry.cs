using System.IO.Hashing;
using System.Text;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// A delivery made ready for the spool, on its sender's thread, so that the one that syncs has little to do.
/// </summary>
internal sealed class Entry : IDisposable
{
    private readonly PooledBytes record = new();
    private RecordHeader header;

    /// <param name="receipt">Recognises the request if it comes again; zero for none.</param>
    /// <exception cref="RefusedException">The delivery is not valid.</exception>
    public Entry(Delivery delivery, UInt128 receipt)
    {
        Checkpoint = delivery.Checkpoint;
        Names = [.. delivery.Catalog.Select(sensor => sensor.Name)];
        Validate(delivery);
        Sensors = [.. Names.Select(SensorPrint.Of)];

        _ = record.GetSpan(RecordHeader.Size);
        record.Advance(RecordHeader.Size);
        DeliveryCodec.Encode(delivery, record);
        header = new RecordHeader
        {
            Length = record.Written.Count - RecordHeader.Size,
            Samples = delivery.Samples.Count,
            Receipt = receipt,
            ContentHash = XxHash3.HashToUInt64(record.Written[RecordHeader.Size..]),
        };
    }

    public RecordHeader Header => header;

    public int Length => record.Written.Count;

    public Checkpoint? Checkpoint { get; }

    public string[] Names { get; }

    public SensorPrint[] Sensors { get; }

    /// <summary>True when it is on disk, and false when it is a repeat of one that is.</summary>
    public TaskCompletionSource<bool> Stored { get; } = new(TaskCreationOptions.RunContinuationsAsynchronously);

    /// <summary>The record's bytes, for the given place.</summary>
    public ReadOnlySpan<byte> Seal(Place place, long now)
    {
        header.SamplesBefore = place.Samples;
        header.AcceptedAt = Math.Max(now, place.Time + 1);
        header.Write(record.Written, place.Position);
        return record.Written;
    }

    public void Dispose() => record.Dispose();

    private static void Validate(Delivery delivery)
    {
        static void Require(bool condition, string problem, string remedy, Refusal cause = Refusal.Invalid)
        {
            if (!condition)
            {
                throw new RefusedException(cause, problem, remedy);
            }
        }

        if (Limits.WeightOf(delivery.Samples) > Limits.SamplesInRequest)
        {
            throw Limits.TooManySamples();
        }

        foreach (SensorChange sensor in delivery.Catalog)
        {
            Require(
                sensor.Name.Length > 0 && !sensor.Tags.ContainsKey(""),
                "A sensor or one of its tags has no name.",
                "Give it one."
            );
            if (
                sensor.Name.Length > SensorNames.MaxBytes / 3
                && Encoding.UTF8.GetByteCount(sensor.Name) > SensorNames.MaxBytes
            )
            {
                throw new RefusedException(
                    Refusal.TooLarge,
                    $"The name '{sensor.Name[..40]}...' is longer than {SensorNames.MaxBytes} bytes.",
                    "Shorten it."
                );
            }
        }

        Require(
            delivery.Gaps.TrueForAll(gap => gap.Start <= gap.End),
            "A gap ends before it starts.",
            "Swap its start and end."
        );
        if (
            delivery.Checkpoint is { } checkpoint
            && checkpoint.Source.Length + checkpoint.Value.Length > Limits.CheckpointCharacters
        )
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"A checkpoint is longer than {Limits.CheckpointCharacters} characters.",
                "Keep less in it."
            );
        }
    }
}
