using System.IO.Compression;
using Parquet;
using Parquet.Schema;

namespace SciTS.TestSupport;

/// <summary>Files in the formats that the import reads. The fuzzer starts from them too.</summary>
internal static class SampleFiles
{
    public const string WinCc = """
        "VarName";"TimeString";"VarValue";"Validity";"Time_ms"
        "Level";"04.03.2026 08:00:00";1,25;1;46085333336,2269
        "$RT_OFF$";"04.03.2026 08:00:10";0;2;46085333449,0741
        "Level";"04.03.2026 09:00:00";0;0;46085375000
        "$RT_COUNT$";4;;;;

        """;

    public const string Toa5 = """
        "TOA5","roof","CR6","7","CR6.Std.12","CPU:roof.CR6","9","Minute"
        "TIMESTAMP","RECORD","Wind(1)","Rain"
        "TS","RN","m/s","mm"
        "","","Avg","Tot"
        "2026-03-24 08:00:00",0,3.5,"NAN"
        "2026-03-24 08:01:00",1,"INF",0.2

        """;

    public static byte[] Gzip(byte[] bytes)
    {
        var packed = new MemoryStream();
        using (var gzip = new GZipStream(packed, CompressionLevel.Fastest))
        {
            gzip.Write(bytes);
        }

        return packed.ToArray();
    }

    public static string Lvm(string xColumns, params string[] segments) =>
        $"LabVIEW Measurement|\nWriter_Version|2\nX_Columns|{xColumns}\n***End_of_Header***|\n{string.Concat(segments)}".Replace(
            '|',
            '\t'
        );

    public static string Segment(string starts, string x0, string steps, params string[] rows) =>
        $"|\nChannels|2\nSamples|9\nDate|2026/03/24\nTime|{starts}\nY_Unit_Label|V\nX_Dimension|Time\nX0|{x0}\nDelta_X|{steps}\n***End_of_Header***\n{string.Join('\n', rows)}\n";

    public static async Task<byte[]> WideParquetAsync()
    {
        DataField time = new DateTimeDataField(
            "when",
            DateTimeFormat.Timestamp,
            isAdjustedToUTC: false,
            DateTimeTimeUnit.Micros
        );
        DataField real = new DataField<float?>("T [K]");
        DataField whole = new DataField<long>("n");
        var bytes = new MemoryStream();
        await using (
            ParquetWriter writer = await ParquetWriter.CreateAsync(new ParquetSchema(real, time, whole), bytes)
        )
        {
            for (int second = 0; second < 2; second++)
            {
                using ParquetRowGroupWriter group = writer.CreateRowGroup();
                await group.WriteAsync<float>(real, new float?[] { second == 0 ? 1.5f : null }.AsMemory());
                await group.WriteAsync<DateTime>(
                    time,
                    new[] { new DateTime(2026, 3, 24, 8, 0, second, DateTimeKind.Utc) }.AsMemory()
                );
                await group.WriteAsync<long>(whole, new[] { 9007199254740993 }.AsMemory());
            }
        }

        return bytes.ToArray();
    }
}
