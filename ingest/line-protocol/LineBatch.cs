using System.Runtime.InteropServices;
using System.Text;
using SciTS.Core.Buffers;
using SciTS.Core.Recording;

namespace SciTS.Ingest.LineProtocol;

/// <summary>
/// Parses one request's lines into a delivery, and collects the problems of the lines that are left out.
/// </summary>
public sealed class LineBatch(Delivery delivery, KnownSensors known, long maxSensors)
{
    private const int MaxProblemsListed = 10;

    private readonly HashSet<SensorKey> announced = [];
    private readonly List<string> problems = [];
    private (Refusal Cause, string Problem)? sensorRefused;
    private long nameBytes;
    private int newSensors;

    public int BadLines { get; private set; }

    /// <summary>
    /// <see cref="Refusal.Invalid"/> if any line could not be parsed, or else why a sensor was refused.
    /// </summary>
    public Refusal? Cause { get; private set; }

    public string Problems
    {
        get
        {
            string listed = string.Join("; ", problems);
            if (BadLines <= problems.Count)
            {
                return listed;
            }

            return $"{listed}; and {BadLines - problems.Count} more lines";
        }
    }

    /// <param name="unit">Nanoseconds in the unit of the timestamps.</param>
    /// <exception cref="RefusedException">The request as a whole is past a limit.</exception>
    public void Read(ReadOnlySpan<byte> body, long unit, long now)
    {
        // Usually every sensor is known. So the first pass only collects their keys, and looks them up together, which
        // lets the processor overlap the cache misses.
        using (var seen = new PooledBytes())
        {
            Parse(
                body,
                unit,
                now,
                name => FastLineParser.Remember(SensorKey.Of(name), seen),
                new FastLineParser(unit, delivery.Samples, seen)
            );
            if (known.AreAnnounced(MemoryMarshal.Cast<byte, SensorKey>(seen.Written)))
            {
                return;
            }
        }

        // Some sensor is new. Parse again, with a lookup for each name.
        delivery.Clear();
        problems.Clear();
        BadLines = 0;
        Cause = null;
        Parse(body, unit, now, Lookup, fastPath: null);
    }

    private void Parse(ReadOnlySpan<byte> body, long unit, long now, SensorLookup lookup, FastLineParser? fastPath)
    {
        var parser = new LineParser(unit, now, delivery.Samples, lookup);

        // Line numbers are only needed in messages, so they are counted at bad lines only.
        int lineNumber = 1;
        int countedUpTo = 0;

        int start = body.StartsWith(Encoding.UTF8.Preamble) ? Encoding.UTF8.Preamble.Length : 0;
        while (start < body.Length)
        {
            int samplesBefore = delivery.Samples.Count;
            LineKind kind = LineKind.Timestamped;
            int length = fastPath?.Read(body[start..]) ?? 0;
            if (length == 0)
            {
                kind = parser.Read(body[start..], isAll: true, out length);
            }

            if (kind == LineKind.Bad || sensorRefused is not null)
            {
                delivery.Samples.Resize(samplesBefore);
                lineNumber += body[countedUpTo..start].Count((byte)'\n');
                countedUpTo = start;
                int innerBreaks = body.Slice(start, length - 1).Count((byte)'\n');
                Note(lineNumber, innerBreaks, sensorRefused ?? (Refusal.Invalid, parser.Problem));
                sensorRefused = null;
            }
            else if (WriteLimits.WeightOf(delivery.Samples) > WriteLimits.SamplesInRequest)
            {
                throw WriteLimits.TooManySamples();
            }

            if (parser.NameBytes > WriteLimits.AllNameBytesInRequest)
            {
                throw new RefusedException(
                    Refusal.TooLarge,
                    $"The names of the request's samples take more than {WriteLimits.AllNameBytesInRequest} bytes.",
                    "Send it in smaller parts."
                );
            }

            start += length;
        }
    }

    /// <param name="more">The line breaks inside its quoted texts.</param>
    private void Note(int line, int more, (Refusal Cause, string Problem) refusal)
    {
        BadLines++;
        if (Cause != Refusal.Invalid)
        {
            Cause = refusal.Cause;
        }

        if (problems.Count < MaxProblemsListed)
        {
            string position = $"line {line}";
            if (more > 0)
            {
                position += $" (which its quotes carry on to line {line + more})";
            }

            problems.Add($"{position}: {refusal.Problem}");
        }
    }

    private ulong Lookup(ReadOnlySpan<byte> name)
    {
        SensorKey sensor = SensorKey.Of(name);
        if (!known.IsAnnounced(sensor) && !announced.Contains(sensor))
        {
            Announce(sensor, name);
        }

        return sensor.Id;
    }

    // The spool makes the same checks, but would refuse the whole delivery. Here only the one line is refused.
    private void Announce(SensorKey sensor, ReadOnlySpan<byte> name)
    {
        bool isNew = !known.Has(sensor.Id);
        if (known.Collides(sensor))
        {
            sensorRefused = (
                Refusal.Collision,
                $"the name {LineParser.Quote(name)} has the same id as another sensor's, so change it"
            );
            return;
        }

        if (isNew && known.Count + newSensors >= maxSensors)
        {
            sensorRefused = (
                Refusal.TooManySensors,
                $"the new sensor {LineParser.Quote(name)} is past the {maxSensors} of 'limits.sensors'"
            );
            return;
        }

        nameBytes += name.Length;
        if (nameBytes > WriteLimits.NameBytesInRequest || announced.Count >= WriteLimits.NamesInRequest)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The request has more than {WriteLimits.NamesInRequest} new sensors, "
                    + $"or more than {WriteLimits.NameBytesInRequest} bytes of their names.",
                "Send it in smaller parts."
            );
        }

        if (isNew)
        {
            newSensors++;
        }

        announced.Add(sensor);
        delivery.Catalog.Add(new SensorChange(Encoding.UTF8.GetString(name)));
    }
}
