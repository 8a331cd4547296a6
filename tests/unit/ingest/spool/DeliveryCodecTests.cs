using System.Buffers;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.UnitTests.Ingest.Spool;

public class DeliveryCodecTests
{
    private static Delivery Everything()
    {
        var delivery = new Delivery { Checkpoint = new("source", "before", "after") };
        ulong id = delivery.Announce(
            new SensorChange("ä'\\")
            {
                Unit = "",
                Min = double.NaN,
                Max = 3,
                Period = TimeSpan.FromMilliseconds(0.1),
                Tags = new Dictionary<string, string> { ["k"] = "v" },
            }
        );
        delivery.Gaps.Add(new Gap("plant", "", -1, 5, "cable"));
        SampleValue[] values =
        [
            SampleValue.Of(-0.0),
            SampleValue.Of("a\0"),
            SampleValue.Of(long.MinValue + 1),
            SampleValue.Of(ulong.MaxValue),
            SampleValue.Of(true),
            SampleValue.Of(""),
        ];
        foreach (SampleValue value in values)
        {
            delivery.Samples.Add(id, long.MinValue, value, Status.Bad + 1);
        }

        return delivery;
    }

    private static byte[] Encode(Delivery delivery)
    {
        var bytes = new ArrayBufferWriter<byte>();
        DeliveryCodec.Encode(delivery, bytes);
        return bytes.WrittenSpan.ToArray();
    }

    [Fact]
    public void Everything_reads_back()
    {
        var read = new Delivery();
        DeliveryCodec.Decode(Encode(Everything()), read);
        Assert.Equal(Encode(Everything()), Encode(read));
        Assert.Equal(
            (long.MinValue + 1, ulong.MaxValue, "a\0"),
            (
                (long)read.Samples.ValueAt(2).Integer,
                (ulong)read.Samples.ValueAt(3).Integer,
                read.Samples.ValueAt(1).Text
            )
        );
        Assert.Equivalent(Everything().Catalog, read.Catalog, strict: true);
        Assert.Equal((Everything().Checkpoint, Everything().Gaps[0]), (read.Checkpoint, Assert.Single(read.Gaps)));
    }

    [Fact]
    public void Changed_bytes_are_read_or_refused_and_never_crash()
    {
        var random = new Random(3);
        int refused = 0;
        for (int round = 0; round < 5000; round++)
        {
            byte[] bytes = Encode(Everything());
            random.NextBytes(bytes.AsSpan(random.Next(bytes.Length - 4), random.Next(1, 5)));
            Exception? error = Xunit.Record.Exception(() => DeliveryCodec.Decode(bytes, new Delivery()));
            Assert.True(error is null or InvalidDataException, $"{error}");
            if (error is not null)
            {
                refused++;
            }
        }

        Assert.InRange(refused, 500, 4500);
    }
}
