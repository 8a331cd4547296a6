using System.Buffers;
using System.Runtime.InteropServices;
using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>
/// A delivery as bytes, in the spool and on the wire. Numbers are little-endian, and texts have their length before
/// them.
/// <code>
/// u8 version, u8 flags, i32 samples, i32 length of the notes
/// notes: checkpoint, catalog changes, gaps, then the text of each text sample
/// u64 sensor, i64 time, f64 value                    each as a whole column
/// u32 status | u8 kind | i16 remainder               likewise, each only if its flag is set
/// </code>
/// </summary>
internal static class DeliveryCodec
{
    public const string MediaType = "application/vnd.scits.delivery";

    private const byte Version = 1;
    private const int HeaderBytes = 10;

    private static readonly UTF8Encoding Strict = new(
        encoderShouldEmitUTF8Identifier: false,
        throwOnInvalidBytes: true
    );

    [Flags]
    private enum Columns : byte
    {
        Statuses = 1,
        Kinds = 2,
        Remainders = 4,
    }

    public static void Encode(Delivery delivery, IBufferWriter<byte> output)
    {
        SampleBatch samples = delivery.Samples;
        ReadOnlySpan<byte> kinds = MemoryMarshal.AsBytes(samples.Kinds);
        Columns present =
            (samples.Statuses.ContainsAnyExcept(0u) ? Columns.Statuses : 0)
            | (kinds.ContainsAnyExcept((byte)0) ? Columns.Kinds : 0)
            | (samples.Remainders.ContainsAnyExcept((short)0) ? Columns.Remainders : 0);
        ReadOnlySpan<byte> notes = EncodeNotes(delivery);

        _ = output.GetSpan(HeaderBytes + notes.Length + (samples.Count * RowBytes(present)));
        output.Write([Version, (byte)present]);
        Write<int>(output, [samples.Count, notes.Length]);
        output.Write(notes);
        Write<ulong>(output, samples.Sensors);
        Write<long>(output, samples.Times);
        Write<double>(output, samples.Values);
        Write<uint>(output, present.HasFlag(Columns.Statuses) ? samples.Statuses : []);
        output.Write(present.HasFlag(Columns.Kinds) ? kinds : []);
        Write<short>(output, present.HasFlag(Columns.Remainders) ? samples.Remainders : []);
    }

    /// <summary>Adds to what <paramref name="into"/> holds.</summary>
    /// <exception cref="InvalidDataException">
    /// These are not a delivery's bytes. Part of them may have been added.
    /// </exception>
    public static void Decode(ArraySegment<byte> bytes, Delivery into)
    {
        try
        {
            DecodeOrFail(bytes, into);
        }
        catch (Exception error) when (error is IOException or FormatException or ArgumentException)
        {
            throw new InvalidDataException("Its notes cannot be read.", error);
        }
    }

    private static void DecodeOrFail(ArraySegment<byte> bytes, Delivery into)
    {
        Require(bytes.Count >= HeaderBytes && bytes[0] == Version, $"It is not of version {Version}.");
        var present = (Columns)bytes[1];
        int count = MemoryMarshal.Read<int>(bytes[2..]);
        int notesLength = MemoryMarshal.Read<int>(bytes[6..]);
        Require(
            count >= 0
                && notesLength >= 0
                && bytes.Count == HeaderBytes + (long)notesLength + ((long)count * RowBytes(present)),
            "Its length is wrong."
        );

        SampleBatch samples = into.Samples;
        int first = samples.Count;
        samples.Resize(first + count);
        ReadOnlySpan<byte> columns = bytes[(HeaderBytes + notesLength)..];
        Read(ref columns, samples.Sensors[first..]);
        Read(ref columns, samples.Times[first..]);
        Read(ref columns, samples.Values[first..]);
        Read(ref columns, present.HasFlag(Columns.Statuses) ? samples.Statuses[first..] : []);
        Read(ref columns, present.HasFlag(Columns.Kinds) ? samples.Kinds[first..] : []);
        Read(ref columns, present.HasFlag(Columns.Remainders) ? samples.Remainders[first..] : []);

        using var notes = new BinaryReader(
            new MemoryStream(bytes.Array!, bytes.Offset + HeaderBytes, notesLength),
            Strict
        );
        DecodeNotes(notes, into);
        for (int row = first; row < samples.Count && present.HasFlag(Columns.Kinds); row++)
        {
            double value = samples.Values[row];
            switch (samples.Kinds[row])
            {
                case ValueKind.Text when double.IsNaN(value):
                    int length = notes.Read7BitEncodedInt();
                    Require(length <= notesLength - notes.BaseStream.Position, "A text is cut off.");
                    samples.SetText(row, notes.ReadBytes(length));
                    break;
                case ValueKind.Real:
                case ValueKind.Flag when value is 0 or 1:
                case ValueKind.Whole when double.IsInteger(value) && value is >= long.MinValue and <= ulong.MaxValue:
                    break;
                default:
                    throw new InvalidDataException("A value does not fit its kind.");
            }
        }
    }

    private static ArraySegment<byte> EncodeNotes(Delivery delivery)
    {
        var bytes = new MemoryStream();
        using var notes = new BinaryWriter(bytes, Encoding.UTF8, leaveOpen: true);
        WriteOptional(notes, delivery.Checkpoint, checkpoint =>
        {
            notes.Write(checkpoint.Source);
            WriteOptional(notes, checkpoint.Previous, notes.Write);
            notes.Write(checkpoint.Value);
        });

        notes.Write7BitEncodedInt(delivery.Catalog.Count);
        Action<string> text = notes.Write;
        foreach (SensorChange sensor in delivery.Catalog)
        {
            notes.Write(sensor.Name);
            WriteOptional(notes, sensor.Unit, text);
            WriteOptional(notes, sensor.Description, text);
            foreach (
                double? number in (ReadOnlySpan<double?>)[sensor.Min, sensor.Max, sensor.Period?.TotalMilliseconds]
            )
            {
                notes.Write(number.HasValue);
                if (number.HasValue)
                {
                    notes.Write(number.Value);
                }
            }

            notes.Write7BitEncodedInt(sensor.Tags.Count);
            foreach ((string key, string value) in sensor.Tags)
            {
                notes.Write(key);
                notes.Write(value);
            }
        }

        notes.Write7BitEncodedInt(delivery.Gaps.Count);
        foreach (Gap gap in delivery.Gaps)
        {
            notes.Write(gap.Source);
            notes.Write(gap.Sensor);
            notes.Write(gap.Start);
            notes.Write(gap.End);
            notes.Write(gap.Cause);
        }

        ReadOnlySpan<byte> kinds = MemoryMarshal.AsBytes(delivery.Samples.Kinds);
        for (int row = 0, skipped; (skipped = kinds[row..].IndexOf((byte)ValueKind.Text)) >= 0; row++)
        {
            row += skipped;
            byte[] utf8 = delivery.Samples.ValueAt(row).Utf8!;
            notes.Write7BitEncodedInt(utf8.Length);
            notes.Write(utf8);
        }

        return new ArraySegment<byte>(bytes.GetBuffer(), 0, (int)bytes.Length);
    }

    private static void DecodeNotes(BinaryReader notes, Delivery into)
    {
        string? Text() => notes.ReadBoolean() ? notes.ReadString() : null;
        double? Number() => notes.ReadBoolean() ? notes.ReadDouble() : null;

        into.Checkpoint = notes.ReadBoolean() ? new Checkpoint(notes.ReadString(), Text(), notes.ReadString()) : null;
        for (int sensors = notes.Read7BitEncodedInt(); sensors > 0; sensors--)
        {
            var sensor = new SensorChange(notes.ReadString())
            {
                Unit = Text(),
                Description = Text(),
                Min = Number(),
                Max = Number(),
                Period = Number() is { } period
                    ? new TimeSpan((long)Math.Round(period * TimeSpan.TicksPerMillisecond))
                    : null,
            };
            Dictionary<string, string>? tags = null;
            for (int count = notes.Read7BitEncodedInt(); count > 0; count--)
            {
                (tags ??= [])[notes.ReadString()] = notes.ReadString();
            }

            into.Catalog.Add(tags is null ? sensor : sensor with { Tags = tags });
        }

        for (int gaps = notes.Read7BitEncodedInt(); gaps > 0; gaps--)
        {
            into.Gaps.Add(
                new Gap(
                    notes.ReadString(),
                    notes.ReadString(),
                    notes.ReadInt64(),
                    notes.ReadInt64(),
                    notes.ReadString()
                )
            );
        }
    }

    private static int RowBytes(Columns present) =>
        24
        + (present.HasFlag(Columns.Statuses) ? 4 : 0)
        + (present.HasFlag(Columns.Kinds) ? 1 : 0)
        + (present.HasFlag(Columns.Remainders) ? 2 : 0);

    private static void WriteOptional<T>(BinaryWriter notes, T? value, Action<T> write)
        where T : class
    {
        notes.Write(value is not null);
        if (value is not null)
        {
            write(value);
        }
    }

    private static void Write<T>(IBufferWriter<byte> output, ReadOnlySpan<T> column)
        where T : unmanaged => output.Write(MemoryMarshal.AsBytes(column));

    private static void Read<T>(ref ReadOnlySpan<byte> columns, Span<T> column)
        where T : unmanaged
    {
        Span<byte> bytes = MemoryMarshal.AsBytes(column);
        columns[..bytes.Length].CopyTo(bytes);
        columns = columns[bytes.Length..];
    }

    private static void Require(bool condition, string problem)
    {
        if (!condition)
        {
            throw new InvalidDataException(problem);
        }
    }
}
