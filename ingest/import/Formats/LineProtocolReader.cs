using System.Text;
using System.Text.Unicode;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;
using SciTS.Ingest.LineProtocol;

namespace SciTS.Ingest.Import.Formats;

/// <summary>Reads a file of InfluxDB's line protocol, with the store's own parser.</summary>
internal sealed class LineProtocolReader : IRowReader
{
    private readonly Reading reading;
    private readonly Stream stream;
    private readonly LineParser parser;
    private readonly UnixTimes times;

    // In this batch, a sensor is its place in the list.
    private readonly SampleBatch parsed = new();
    private readonly List<FileSensor> sensors = [];
    private readonly Dictionary<ulong, int> places = [];
    private readonly byte[] buffer = new byte[2 * WriteLimits.LineBytes];
    private int start;
    private int filled;
    private bool ended;
    private long nextLine = 1;
    private long previousCount;

    public LineProtocolReader(Reading reading, Stream stream)
    {
        this.reading = reading;
        this.stream = stream;
        times = new UnixTimes(reading);
        parser = new LineParser(unit: 1, now: 0, parsed, PlaceOf);
        reading.Layout = "lines";
        reading.Note("line protocol");
        Fill();
        start = buffer.AsSpan(0, filled).StartsWith(Encoding.UTF8.Preamble) ? Encoding.UTF8.Preamble.Length : 0;
    }

    /// <summary>
    /// Whether most of the first lines that say anything are line protocol. One may be bad, and a title may look like
    /// one.
    /// </summary>
    public static bool Fits(IEnumerable<string> head)
    {
        var parser = new LineParser(unit: 1, now: 0, new SampleBatch(), _ => 0);
        List<LineKind> kinds = [];

        // As one text, because a quoted value may go on over several lines.
        for (ReadOnlySpan<byte> rest = Encoding.UTF8.GetBytes(string.Join('\n', head)); !rest.IsEmpty; )
        {
            kinds.Add(parser.Read(rest, isAll: true, out int length));
            rest = rest[length..];
        }

        _ = kinds.RemoveAll(kind => kind == LineKind.Blank);
        int good = kinds.Count(kind => kind != LineKind.Bad);
        return good > 0 && (kinds[0] == LineKind.Timestamped || 2 * good >= kinds.Count);
    }

    public bool ReadRow()
    {
        LineKind kind;
        int length;
        parsed.Resize(0);
        SkipNulBytes();
        while ((kind = parser.Read(buffer.AsSpan(start..filled), ended, out length)) == LineKind.Unfinished)
        {
            Fill();
        }

        ReadOnlySpan<byte> line = buffer.AsSpan(start, length);
        bool isOpen = line is not [.., (byte)'\n'];
        reading.StartLine(nextLine, isOpen);
        nextLine += line.Count((byte)'\n');
        start += length;
        if (isOpen && !ended)
        {
            throw reading.Error(parser.Problem, "Check that the file has one point a line.");
        }

        if (isOpen && kind == LineKind.Bad && line[..^1].Contains((byte)'\r'))
        {
            throw reading.Error(
                "its lines end in a carriage return alone",
                "Line protocol needs line feeds. Convert it with: tr '\\r' '\\n'"
            );
        }

        if (kind == LineKind.Timestamped && !Utf8.IsValid(line))
        {
            throw TextEncodings.Undecodable(reading.File.Name, reading.Line, reading.Options.Encoding);
        }

        if (line.StartsWith("CREATE DATABASE "u8))
        {
            reading.PassOver("line of influx_inspect's preamble");
        }
        else if (kind != LineKind.Blank && TryTime(kind, out Moment time))
        {
            for (int row = 0; row < parsed.Count; row++)
            {
                reading.Add(sensors[(int)parsed.Sensors[row]], time, parsed.ValueAt(row));
            }

            reading.KeepRow();
        }

        return length > 0;
    }

    public void Dispose() => stream.Dispose();

    private bool TryTime(LineKind kind, out Moment time)
    {
        time = default;
        if (kind != LineKind.Timestamped)
        {
            return reading.Reject(
                kind == LineKind.Bad
                    ? parser.Problem
                    : "it has no timestamp, and a file does not say when it was measured"
            );
        }

        long count = parsed.Times[0];
        if (reading.LineIsOpen && count < previousCount / 5)
        {
            return reading.Reject("its timestamp has fewer digits than the one before");
        }

        previousCount = count;
        return times.TryRead(count, out time);
    }

    // Those that a power cut leaves before a line would become part of its sensors' names.
    private void SkipNulBytes()
    {
        for (bool found = false; start < filled ? buffer[start] == 0 : !ended; )
        {
            if (start == filled)
            {
                Fill();
                continue;
            }

            start++;
            if (!found)
            {
                found = true;
                reading.Line = nextLine;
                reading.FoundNulBytes();
            }
        }
    }

    private void Fill()
    {
        buffer.AsSpan(start..filled).CopyTo(buffer);
        (start, filled) = (0, filled - start);
        filled += stream.ReadAtLeast(buffer.AsSpan(filled), buffer.Length - filled, throwOnEndOfStream: false);
        ended = filled < buffer.Length;
    }

    private ulong PlaceOf(ReadOnlySpan<byte> name)
    {
        ulong id = SensorNames.IdOf(name);
        if (!places.TryGetValue(id, out int place))
        {
            places[id] = place = sensors.Count;
            sensors.Add(reading.Sensors.Named(Encoding.UTF8.GetString(name)));
        }

        return (ulong)place;
    }
}
