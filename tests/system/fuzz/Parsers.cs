using System.Buffers;
using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Scanning;
using SciTS.Ingest.LineProtocol;
using SciTS.Ingest.Spool;

namespace SciTS.SystemTests.Fuzz;

/// <summary>Each parser of ours, and what must hold for it whatever the input.</summary>
internal static class Parsers
{
    private const int Records = 6;

    private static readonly byte[][] Lines = Utf8(
        "cryo,cell=3,hall=a t1=27.2,t2=-1e-3 1774339200000000000\ncryo,cell=3,hall=a t1=27.25 "
            + "1774339201000000000\nv value=5i 1774339202000000000\n",
        "# note\r\nm a=1 1774339200000000000\r\na\\ b\\,c,k\\ 1=v\\,\\=2 "
            + "f\\=g=1,on=true,n=18446744073709551615u,s=\"x, \\\"y\\\"\nz\" 1774339200000000000\r\n"
    );

    public static Parser[] All(TempFolder folder) =>
        [
            new("lines", 1000, [.. Lines, "m a=1\nm b=.5,c=F"u8.ToArray()], ReadsLines),
            new("import", 100, Files(), bytes => Imports(folder["log"], bytes)),
            new("delivery", 1000, [Encode(EveryKind()), Encode(OpenSpool.DeliveryOf([1, 2]))], Decodes),
            new("spool", 10, [NewSpool()[Segments.NameOf(0)]], Recovers),
        ];

    // New sensors take the general way, and known ones the short cut. Both must give the same.
    private static bool ReadsLines(byte[] body)
    {
        var known = new KnownSensors();
        Delivery first = new();
        Delivery second = new();
        LineBatch general = new(first, known, long.MaxValue);
        LineBatch shortCut = new(second, known, long.MaxValue);
        try
        {
            general.Read(body, unit: 1, now: 99);
        }
        catch (RefusedException refusal) when (refusal.Cause == Refusal.TooLarge)
        {
            return false;
        }

        foreach (SensorChange sensor in first.Catalog)
        {
            known.Add(SensorKey.Of(sensor.Name), announced: true);
        }

        shortCut.Read(body, unit: 1, now: 99);
        Assert.True(first.Samples.Sensors.ToArray().All(known.Has), "A sample has no name.");
        Assert.Empty(second.Catalog);
        first.Catalog.Clear();
        Assert.Equal(general.Problems, shortCut.Problems);
        Assert.True(Encode(first).AsSpan().SequenceEqual(Encode(second)), "The two ways differ.");
        return general.BadLines == 0;
    }

    // What the check of a file counted is what storing it reads.
    private static bool Imports(string path, byte[] bytes)
    {
        File.WriteAllBytes(path, bytes);
        var options = new ImportOptions { SkipBadRows = bytes.Length % 2 == 0 };
        using SampleFile file = SampleFile.OpenAsync(path, options, _ => { }, default).GetAwaiter().GetResult()[0];
        FileSummary summary;
        try
        {
            summary = file.Scan(_ => { }, default);
        }
        catch (InputException)
        {
            return false;
        }

        Assert.Equal(summary.Samples, file.Read(_ => { }, default).Sum(batch => (long)batch.Samples.Count));
        return true;
    }

    // What is taken can be written to the spool, and read from it again.
    private static bool Decodes(byte[] bytes)
    {
        Delivery first = new();
        Delivery second = new();
        try
        {
            DeliveryCodec.Decode(bytes, first);
        }
        catch (InvalidDataException)
        {
            return false;
        }

        DeliveryCodec.Decode(Encode(first), second);
        Assert.True(Encode(first).AsSpan().SequenceEqual(Encode(second)), "It changes on its way through the spool.");
        return true;
    }

    // Each acknowledged sample is sent once, or counted as lost with a gap.
    private static bool Recovers(byte[] segment)
    {
        FaultyDisk disk = NewSpool();
        disk[Segments.NameOf(0)] = segment;
        using var spool = new OpenSpool(disk);
        List<long> sent = spool.SendAll();
        Assert.Distinct(sent);
        Assert.All(sent, time => Assert.InRange(time, 0, (2 * Records) - 1));
        Assert.Equal(2 * Records, sent.Count + spool.Metrics.SamplesSetAside.Value);
        Assert.Equal(sent.Count < 2 * Records, spool.Gaps.Count > 0);
        return sent.Count > Records;
    }

    private static FaultyDisk NewSpool()
    {
        var disk = new FaultyDisk(new Random(1));
        using var spool = new OpenSpool(disk, clock: new StillClock());
        for (int record = 0; record < Records; record++)
        {
            spool.AppendAsync(2 * record, (2 * record) + 1).GetAwaiter().GetResult();
        }

        spool.Queue.RecordSpoolEnd();
        return disk;
    }

    private static byte[][] Files()
    {
        const string Wide =
            "Halle 2;;\r\nDatum;Uhrzeit;Kühler [°C];p "
            + "(mbar)\r\n24.03.2026;08:00:00,5;-12,5;1.013,25\r\n24.03.2026;08:00:01;\"-12,75\";\r\n";
        return
        [
            .. Utf8(
                Wide,
                SampleFiles.WinCc,
                SampleFiles.Toa5,
                SampleFiles.Lvm("One", SampleFiles.Segment("08:00:00", "0", "1", "X_Value|a", "0.5|1", "1|2")),
                "time,sensor,value,status,unit\n1774339200,a,1,0,K\n1774339201.5,b,true,Bad,\n",
                "Log\n#Time a\n2026-03-24T08:00:00.123456789+01:00 4.20\n2026-03-24T08:00:01Z 9007199254740993\n",
                "name,time,cell,t1\ncryo,1774339200000000000,1,4.2\ncryo,1774339200000000000,2,9.9e37\n",
                "year month day hh mm p\n2026 03 24 08 00 950mbar\n2026 03 24 08 01 1.05bar\n",
                "OPENED,3983328000.00,03/24/2026,8:00 am\n[Data]\nTime (sec),T\n3983328000.5,299.75\n",
                "Time,a,Time,b\n3/24/2026 8:00 AM,4.20 K,3/24/2026 8:01 PM,on\n"
            ),
            .. Lines,
            [.. Encoding.Unicode.GetPreamble(), .. Encoding.Unicode.GetBytes(Wide)],
            SampleFiles.Gzip(Encoding.UTF8.GetBytes(Wide)),
            SampleFiles.WideParquetAsync().GetAwaiter().GetResult(),
        ];
    }

    private static Delivery EveryKind()
    {
        var delivery = new Delivery { Checkpoint = new Checkpoint("source", "1", "2") };
        ulong id = delivery.Announce(
            new SensorChange("t")
            {
                Unit = "K",
                Description = "ü",
                Min = 1,
                Max = 2,
                Period = TimeSpan.FromSeconds(1),
                Tags = new Dictionary<string, string> { ["k"] = "v" },
            }
        );
        Array.ForEach(
            [SampleValue.Of(0.5), SampleValue.Of(long.MaxValue), SampleValue.Of(true), SampleValue.Of("text")],
            value => delivery.Samples.Add(id, 1, value, Status.Bad)
        );
        delivery.Gaps.Add(new Gap("source", "t", 1, 2, "cause"));
        return delivery;
    }

    private static byte[] Encode(Delivery delivery)
    {
        var bytes = new ArrayBufferWriter<byte>();
        DeliveryCodec.Encode(delivery, bytes);
        return bytes.WrittenSpan.ToArray();
    }

    private static byte[][] Utf8(params string[] texts) => Array.ConvertAll(texts, Encoding.UTF8.GetBytes);

    private sealed class StillClock : TimeProvider
    {
        public override DateTimeOffset GetUtcNow() => DateTimeOffset.UnixEpoch.AddYears(56);
    }
}
