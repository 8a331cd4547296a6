using System.Text;
using System.Text.Unicode;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Times;
using SciTS.Ingest.LineProtocol;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Reads a file of InfluxDB's line protocol, with the store's own parser.</summary>
internal sealed class LineProtocolReader : IRowReader
{
    private readonly ReadContext context;
    private readonly Stream stream;
    private readonly LineParser parser;
    private readonly EpochTimeParser times;

    // In this batch, a sample's sensor is an index into the list of sensors.
    private readonly SampleBatch parsed = new();
    private readonly List<FileSensor> sensors = [];
    private readonly Dictionary<ulong, int> indexes = [];
    private readonly byte[] buffer = new byte[2 * WriteLimits.LineBytes];
    private int start;
    private int filled;
    private bool ended;
    private long nextLine = 1;
    private long previousCount;

    private LineProtocolReader(ReadContext context, Stream stream)
    {
        this.context = context;
        this.stream = stream;
        times = new EpochTimeParser(context);
        parser = new LineParser(unit: 1, now: 0, parsed, IndexOf);
        context.Note("line protocol");
        Fill();
        if (buffer.AsSpan(0, filled).StartsWith(Encoding.UTF8.Preamble))
        {
            start = Encoding.UTF8.Preamble.Length;
        }
    }

    public static IRowReader? TryOpen(ReadContext context, FileStart start)
    {
        ImportOptions options = context.Options;
        bool isSaidToBeTable =
            options.Separator is not null || options.HeaderLine is not null || options.Columns is not null;
        if (isSaidToBeTable || !Fits(start.Text.Lines))
        {
            return null;
        }

        // The parser takes UTF-8, so the usual file needs no decoding.
        Stream bytes = context.File.Read();
        if (start.Text.Encoding.CodePage != Encoding.UTF8.CodePage)
        {
            bytes = Encoding.CreateTranscodingStream(bytes, start.Text.Encoding, Encoding.UTF8);
        }

        return new LineProtocolReader(context, bytes);
    }

    public bool ReadRow()
    {
        parsed.Resize(0);
        SkipNulBytes();
        LineKind kind = ParseNextLine(out int length);

        ReadOnlySpan<byte> line = buffer.AsSpan(start, length);
        bool lacksLineBreak = !line.EndsWith((byte)'\n');
        context.StartLine(nextLine, lacksLineBreak);
        nextLine += line.Count((byte)'\n');
        start += length;
        if (lacksLineBreak && !ended)
        {
            throw context.Error(parser.Problem, "Check that the file has one point a line.");
        }

        if (lacksLineBreak && kind == LineKind.Bad && line[..^1].Contains((byte)'\r'))
        {
            throw context.Error(
                "its lines end in a carriage return alone",
                "Line protocol needs line feeds. Convert it with: tr '\\r' '\\n'"
            );
        }

        if (kind == LineKind.Timestamped && !Utf8.IsValid(line))
        {
            throw TextEncodings.Undecodable(context.File.Name, context.Line, context.Options.Encoding);
        }

        if (line.StartsWith("CREATE DATABASE "u8))
        {
            context.CountSkipped("line of influx_inspect's preamble");
        }
        else if (kind != LineKind.Blank && TryTime(kind, out SampleTime time))
        {
            for (int row = 0; row < parsed.Count; row++)
            {
                context.Add(sensors[(int)parsed.Sensors[row]], time, parsed.ValueAt(row));
            }

            context.KeepRow();
        }

        return length > 0;
    }

    public void Dispose() => stream.Dispose();

    /// <summary>
    /// Whether the first lines are mostly line protocol. A bad line or a title must not decide it alone.
    /// </summary>
    private static bool Fits(IEnumerable<string> firstLines)
    {
        var parser = new LineParser(unit: 1, now: 0, new SampleBatch(), _ => 0);
        List<LineKind> kinds = [];

        // The lines are parsed as one text, because a quoted value may span several.
        ReadOnlySpan<byte> rest = Encoding.UTF8.GetBytes(string.Join('\n', firstLines));
        while (!rest.IsEmpty)
        {
            LineKind kind = parser.Read(rest, isAll: true, out int length);
            rest = rest[length..];
            if (kind != LineKind.Blank)
            {
                kinds.Add(kind);
            }
        }

        int good = kinds.Count(kind => kind != LineKind.Bad);
        return good > 0 && (kinds[0] == LineKind.Timestamped || 2 * good >= kinds.Count);
    }

    private LineKind ParseNextLine(out int length)
    {
        while (true)
        {
            LineKind kind = parser.Read(buffer.AsSpan(start..filled), ended, out length);
            if (kind != LineKind.Unfinished)
            {
                return kind;
            }

            Fill();
        }
    }

    private bool TryTime(LineKind kind, out SampleTime time)
    {
        time = default;
        if (kind == LineKind.Bad)
        {
            return context.Reject(parser.Problem);
        }

        if (kind != LineKind.Timestamped)
        {
            return context.Reject("it has no timestamp, and a file does not say when it was measured");
        }

        long count = parsed.Times[0];
        if (context.LineMayBeCut && count < previousCount / 5)
        {
            return context.Reject("its timestamp has fewer digits than the one before");
        }

        previousCount = count;
        return times.TryRead(count, out time);
    }

    // A power cut can leave NUL bytes before a line. They must not become part of its sensors' names.
    private void SkipNulBytes()
    {
        bool found = false;
        while (HasMoreBytes() && buffer[start] == 0)
        {
            start++;
            found = true;
        }

        if (found)
        {
            context.Line = nextLine;
            context.FoundNulBytes();
        }
    }

    private bool HasMoreBytes()
    {
        if (start == filled && !ended)
        {
            Fill();
        }

        return start < filled;
    }

    private void Fill()
    {
        buffer.AsSpan(start..filled).CopyTo(buffer);
        filled -= start;
        start = 0;
        filled += stream.ReadAtLeast(buffer.AsSpan(filled), buffer.Length - filled, throwOnEndOfStream: false);
        ended = filled < buffer.Length;
    }

    private ulong IndexOf(ReadOnlySpan<byte> name)
    {
        ulong id = SensorNames.IdOf(name);
        if (!indexes.TryGetValue(id, out int index))
        {
            index = sensors.Count;
            indexes[id] = index;
            sensors.Add(context.Sensors.GetOrAdd(Encoding.UTF8.GetString(name)));
        }

        return (ulong)index;
    }
}
