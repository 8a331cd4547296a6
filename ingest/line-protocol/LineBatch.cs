using System.IO.Hashing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using SciTS.Core.Buffers;
using SciTS.Core.Recording;

namespace SciTS.Ingest.LineProtocol;

/// <summary>One request's lines, read into a delivery, and what was wrong with those that are not in it.</summary>
public sealed class LineBatch(Delivery delivery, KnownSensors known, long maxSensors)
{
    private const int MostNamed = 10;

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

    /// <summary>
    /// Recognises this body if it comes again. Zero if a line has no timestamp: the same bytes are then a new reading.
    /// </summary>
    public UInt128 Receipt { get; private set; }

    public string Problems =>
        string.Join("; ", problems)
        + (BadLines > problems.Count ? $"; and {BadLines - problems.Count} more lines" : "");

    /// <param name="unit">Nanoseconds in the unit of the timestamps.</param>
    /// <exception cref="RefusedException">The request as a whole is past a limit.</exception>
    public void Read(ReadOnlySpan<byte> body, long unit, long now)
    {
        // Mostly every sensor is known. Looking them up all together lets the processor wait for many at once.
        using (var seen = new PooledBytes())
        {
            Parse(
                body,
                unit,
                now,
                name => Remember(SensorKey.Of(name), seen),
                new PlainLines(unit, delivery.Samples, seen)
            );
            if (known.AreAnnounced(MemoryMarshal.Cast<byte, SensorKey>(seen.Written)))
            {
                return;
            }
        }

        delivery.Clear();
        problems.Clear();
        BadLines = 0;
        Cause = null;
        Parse(body, unit, now, Lookup, shortCut: null);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Remember(SensorKey sensor, PooledBytes seen)
    {
        MemoryMarshal.Write(seen.GetSpan(Unsafe.SizeOf<SensorKey>()), sensor);
        seen.Advance(Unsafe.SizeOf<SensorKey>());
        return sensor.Id;
    }

    private void Parse(ReadOnlySpan<byte> body, long unit, long now, SensorLookup lookup, PlainLines? shortCut)
    {
        var parser = new LineParser(unit, now, delivery.Samples, lookup);
        int counted = 0;
        int number = 1;
        bool allTimestamped = true;
        for (
            int start = body.StartsWith(Encoding.UTF8.Preamble) ? Encoding.UTF8.Preamble.Length : 0, length;
            start < body.Length;
            start += length
        )
        {
            int samplesBefore = delivery.Samples.Count;
            length = shortCut?.Read(body[start..]) ?? 0;
            LineKind kind = length > 0 ? LineKind.Timestamped : parser.Read(body[start..], isAll: true, out length);
            allTimestamped &= kind != LineKind.Untimed;
            if (kind == LineKind.Bad || sensorRefused is not null)
            {
                delivery.Samples.Resize(samplesBefore);
                (counted, number) = (start, number + body[counted..start].Count((byte)'\n'));
                Note(
                    number,
                    body.Slice(start, length - 1).Count((byte)'\n'),
                    sensorRefused ?? (Refusal.Invalid, parser.Problem)
                );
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
        }

        // With the count in it, a body whose sensors were refused is not taken for a repeat once they are allowed.
        Receipt = allTimestamped
            ? XxHash128.HashToUInt128(body, unchecked((unit * 0x1_0000_0001) + delivery.Samples.Count))
            : 0;
    }

    /// <param name="more">The line breaks inside its quoted texts.</param>
    private void Note(int line, int more, (Refusal Cause, string Problem) refusal)
    {
        BadLines++;
        if (Cause != Refusal.Invalid)
        {
            Cause = refusal.Cause;
        }

        if (problems.Count < MostNamed)
        {
            problems.Add(
                $"line {line}{(more > 0 ? $" (which its quotes carry on to line {line + more})" : "")}: "
                    + $"{refusal.Problem}"
            );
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

    // The spool checks the same for the whole delivery. Here it costs only the one line, and the known sensors flow on.
    private void Announce(SensorKey sensor, ReadOnlySpan<byte> name)
    {
        bool isNew = !known.Has(sensor.Id);
        if (known.Collides(sensor))
        {
            sensorRefused = (
                Refusal.Collision,
                $"the name {LineParser.Quote(name)} has the same id as another sensor's, so change it"
            );
        }
        else if (isNew && known.Count + newSensors >= maxSensors)
        {
            sensorRefused = (
                Refusal.TooManySensors,
                $"the new sensor {LineParser.Quote(name)} is past the {maxSensors} of 'limits.sensors'"
            );
        }
        else if (
            (nameBytes += name.Length) > WriteLimits.NameBytesInRequest
            || announced.Count >= WriteLimits.NamesInRequest
        )
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The request has more than {WriteLimits.NamesInRequest} new sensors, "
                    + $"or more than {WriteLimits.NameBytesInRequest} bytes of their names.",
                "Send it in smaller parts."
            );
        }
        else
        {
            if (isNew)
            {
                newSensors++;
            }

            announced.Add(sensor);
            delivery.Catalog.Add(new SensorChange(Encoding.UTF8.GetString(name)));
        }
    }
}
