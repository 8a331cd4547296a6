using System.Buffers.Text;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using csFastFloat;
using SciTS.Core;
using SciTS.Core.Buffers;
using SciTS.Core.Recording;

namespace SciTS.Ingest.LineProtocol;

/// <summary>
/// A short cut for the lines that clients mostly send, at a third of <see cref="LineParser"/>'s time: ASCII with
/// nothing to escape, sorted tags, floats and integers, a timestamp, single spaces. It gives the same samples, and
/// leaves every other line alone.
/// </summary>
/// <param name="seen">Gets the <see cref="SensorKey"/> of each sample.</param>
internal sealed class PlainLines(long unit, SampleBatch samples, PooledBytes seen)
{
    private const int LongestLine = 4096;

    private readonly byte[] name = new byte[LongestLine];
    private readonly ulong latest = (ulong)((long.MaxValue - 1) / unit);

    /// <returns>The length of the first line with its line break, or 0 if it is not a plain one.</returns>
    public int Read(ReadOnlySpan<byte> text)
    {
        int first = samples.Count;
        int length = ReadFields(text[..Math.Min(text.Length, LongestLine)], out long time);
        if (length == 0)
        {
            samples.Resize(first);
            return 0;
        }

        foreach (ref long place in samples.Times[first..])
        {
            place = time;
        }

        return length;
    }

    /// <summary>
    /// Finds the first byte that ends a part or may need care. Near the end of the text, it gives up with the start.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Stop(ReadOnlySpan<byte> line, int start, sbyte also)
    {
        for (int at = start; at + Vector128<byte>.Count <= line.Length; at += Vector128<byte>.Count)
        {
            // As signed bytes, all beyond ASCII are below the comma, as are the space, the quote and the control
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

    /// <returns>The place of the space after the tags, or 0.</returns>
    private static int EndOfTags(ReadOnlySpan<byte> line, int at)
    {
        for (ReadOnlySpan<byte> previous = default; line[at] == ','; )
        {
            int equals = Stop(line, ++at, 0);
            if (
                equals == at
                || line[equals] != '='
                || (!previous.IsEmpty && previous.SequenceCompareTo(line[at..equals]) >= 0)
            )
            {
                return 0;
            }

            previous = line[at..equals];
            at = Stop(line, equals + 1, 0);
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
        int firstDot = Stop(line, 0, (sbyte)'.');
        int measurement = line[firstDot] == '.' ? Stop(line, 0, 0) : firstDot;
        int tags = measurement > 0 ? EndOfTags(line, measurement) : 0;
        if (tags == 0)
        {
            return 0;
        }

        Span<byte> built = name;
        line[..measurement].CopyTo(built);
        int at = tags;
        do
        {
            int equals = Stop(line, ++at, (sbyte)'.');
            bool isBare = equals - at == 5 && line[at..equals].SequenceEqual("value"u8);
            if (equals == at || equals + 2 >= line.Length || line[equals] != '=' || (isBare && firstDot < measurement))
            {
                return 0;
            }

            int length = measurement;
            if (!isBare)
            {
                built[length] = (byte)'.';
                line[at..equals].CopyTo(built[(length + 1)..]);
                length += 1 + equals - at;
            }

            if (tags > measurement)
            {
                line[measurement..tags].CopyTo(built[length..]);
                built[length] = (byte)'{';
                length += tags - measurement;
                built[length++] = (byte)'}';
            }

            at = equals + 1 + AddSample(line[(equals + 1)..], built[..length]);
            if (at == equals + 1 || at >= line.Length)
            {
                return 0;
            }
        } while (line[at] == ',');

        return line[at] == ' ' ? ReadTime(line, at + 1, out time) : 0;
    }

    /// <returns>The length of the value, or 0.</returns>
    private int AddSample(ReadOnlySpan<byte> rest, ReadOnlySpan<byte> sensorName)
    {
        if (
            !char.IsAsciiDigit((char)rest[rest[0] == '-' ? 1 : 0])
            || !(
                Decimals.TryReadShort(rest, out int used, out double number)
                || FastDoubleParser.TryParseDouble(rest, out used, out number)
            )
            || !double.IsFinite(number)
        )
        {
            return 0;
        }

        // Only now, because reading bytes that have just been copied stalls the processor.
        ulong sensor = LineBatch.Remember(SensorKey.Of(sensorName), seen);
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
        int at = Decimals.Append(line, start, ref number);
        time = (long)number * unit;
        if (at - start is > 0 and <= Decimals.MostDigits && number <= latest && at < line.Length && line[at] == '\n')
        {
            return at + 1;
        }

        return 0;
    }
}
