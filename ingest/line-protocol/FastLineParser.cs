using System.Buffers.Text;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using csFastFloat;
using SciTS.Core;
using SciTS.Core.Buffers;
using SciTS.Core.Recording;

namespace SciTS.Ingest.LineProtocol;

/// <summary>
/// The fast path for the lines that most clients send: ASCII with nothing to escape, sorted tags, floats and integers,
/// a timestamp and single spaces. It gives the same samples as <see cref="LineParser"/> in a third of the time, and
/// leaves every other line to that parser.
/// </summary>
/// <param name="seen">Gets the <see cref="SensorKey"/> of each sample.</param>
internal sealed class FastLineParser(long unit, SampleBatch samples, PooledBytes seen)
{
    private const int MaxLineBytes = 4096;

    private readonly byte[] name = new byte[MaxLineBytes];
    private readonly ulong latest = (ulong)((long.MaxValue - 1) / unit);

    /// <returns>The length of the first line with its line break, or 0 if it is not a plain one.</returns>
    public int Read(ReadOnlySpan<byte> text)
    {
        int first = samples.Count;
        int length = ReadFields(text[..Math.Min(text.Length, MaxLineBytes)], out long time);
        if (length == 0)
        {
            samples.Resize(first);
            return 0;
        }

        foreach (ref long sampleTime in samples.Times[first..])
        {
            sampleTime = time;
        }

        return length;
    }

    /// <summary>Adds a sensor's key to those that are looked up after the request is parsed.</summary>
    /// <returns>The sensor's id.</returns>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Remember(SensorKey sensor, PooledBytes seen)
    {
        MemoryMarshal.Write(seen.GetSpan(Unsafe.SizeOf<SensorKey>()), sensor);
        seen.Advance(Unsafe.SizeOf<SensorKey>());
        return sensor.Id;
    }

    /// <summary>Finds the first byte that ends a part of the line or may need escaping.</summary>
    /// <param name="also">One more byte to stop at, or 0.</param>
    /// <returns>Its position, or <paramref name="start"/> if the text ends too soon for a vector.</returns>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int FindStop(ReadOnlySpan<byte> line, int start, sbyte also)
    {
        for (int at = start; at + Vector128<byte>.Count <= line.Length; at += Vector128<byte>.Count)
        {
            // As signed bytes, everything beyond ASCII is below the comma, like the space, the quote and control
            // characters.
            Vector128<sbyte> bytes = Vector128.Create(line[at..]).AsSByte();
            uint stops = (
                Vector128.LessThanOrEqual(bytes, Vector128.Create((sbyte)','))
                | Vector128.Equals(bytes, Vector128.Create((sbyte)'='))
                | Vector128.Equals(bytes, Vector128.Create((sbyte)'\\'))
                | Vector128.Equals(bytes, Vector128.Create((sbyte)'{'))
                | Vector128.Equals(bytes, Vector128.Create(also))
            ).ExtractMostSignificantBits();
            if (stops != 0)
            {
                return at + BitOperations.TrailingZeroCount(stops);
            }
        }

        return start;
    }

    /// <returns>The position of the space after the tags, or 0 if the tags are not plain.</returns>
    private static int EndOfTags(ReadOnlySpan<byte> line, int at)
    {
        ReadOnlySpan<byte> previousKey = default;
        while (line[at] == ',')
        {
            at++;
            int equals = FindStop(line, at, 0);
            if (equals == at || line[equals] != '=')
            {
                return 0;
            }

            ReadOnlySpan<byte> key = line[at..equals];
            if (!previousKey.IsEmpty && previousKey.SequenceCompareTo(key) >= 0)
            {
                return 0;
            }

            previousKey = key;
            at = FindStop(line, equals + 1, 0);
            if (at == equals + 1)
            {
                return 0;
            }
        }

        return line[at] == ' ' ? at : 0;
    }

    private int ReadFields(ReadOnlySpan<byte> line, out long time)
    {
        time = 0;
        int firstDot = FindStop(line, 0, (sbyte)'.');
        int measurementEnd = line[firstDot] == '.' ? FindStop(line, 0, 0) : firstDot;
        if (measurementEnd == 0)
        {
            return 0;
        }

        int tagsEnd = EndOfTags(line, measurementEnd);
        if (tagsEnd == 0)
        {
            return 0;
        }

        // Each field's sensor is called measurement.field{tags}, as in SeriesName.
        Span<byte> built = name;
        line[..measurementEnd].CopyTo(built);
        int at = tagsEnd;
        do
        {
            at++;
            int equals = FindStop(line, at, (sbyte)'.');
            if (equals == at || equals + 2 >= line.Length || line[equals] != '=')
            {
                return 0;
            }

            int length = measurementEnd;
            bool isDefaultField = equals - at == 5 && line[at..equals].SequenceEqual("value"u8);
            if (!isDefaultField)
            {
                built[length] = (byte)'.';
                line[at..equals].CopyTo(built[(length + 1)..]);
                length += 1 + equals - at;
            }
            else if (firstDot < measurementEnd)
            {
                // With no field in the name, the measurement's dot needs escaping.
                return 0;
            }

            if (tagsEnd > measurementEnd)
            {
                line[measurementEnd..tagsEnd].CopyTo(built[length..]);
                built[length] = (byte)'{';
                length += tagsEnd - measurementEnd;
                built[length++] = (byte)'}';
            }

            int valueLength = AddSample(line[(equals + 1)..], built[..length]);
            at = equals + 1 + valueLength;
            if (valueLength == 0 || at >= line.Length)
            {
                return 0;
            }
        } while (line[at] == ',');

        if (line[at] != ' ')
        {
            return 0;
        }

        return ReadTime(line, at + 1, out time);
    }

    /// <returns>The length of the value, or 0.</returns>
    private int AddSample(ReadOnlySpan<byte> rest, ReadOnlySpan<byte> sensorName)
    {
        int firstDigit = rest[0] == '-' ? 1 : 0;
        if (!char.IsAsciiDigit((char)rest[firstDigit]))
        {
            return 0;
        }

        bool isNumber =
            DecimalParser.TryReadShort(rest, out int used, out double number)
            || FastDoubleParser.TryParseDouble(rest, out used, out number);
        if (!isNumber || !double.IsFinite(number))
        {
            return 0;
        }

        // The name is hashed after the number is parsed, because reading bytes that were just copied stalls the
        // processor.
        ulong sensor = Remember(SensorKey.Of(sensorName), seen);
        if (used == rest.Length || rest[used] != 'i')
        {
            samples.Add(sensor, 0, SampleValue.Of(number));
            return used;
        }

        bool isWhole = Utf8Parser.TryParse(rest, out long whole, out int digits) && digits == used;
        samples.Add(sensor, 0, SampleValue.Of(whole));
        return isWhole ? used + 1 : 0;
    }

    private int ReadTime(ReadOnlySpan<byte> line, int start, out long time)
    {
        ulong number = 0;
        int at = DecimalParser.Append(line, start, ref number);
        time = (long)number * unit;
        if (
            at - start is > 0 and <= DecimalParser.MaxDigits
            && number <= latest
            && at < line.Length
            && line[at] == '\n'
        )
        {
            return at + 1;
        }

        return 0;
    }
}
