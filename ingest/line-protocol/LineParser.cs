using System.Buffers;
using System.Buffers.Text;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Ingest.LineProtocol;

/// <summary>Gives a sensor's id by its name in UTF-8, and announces the sensor if it is new.</summary>
public delegate ulong SensorLookup(ReadOnlySpan<byte> name);

public enum LineKind
{
    /// <summary>Empty, or a comment.</summary>
    Blank,
    Timestamped,
    Untimed,
    Bad,

    /// <summary>It may go on in text that has not been read yet.</summary>
    Unfinished,
}

/// <summary>
/// Parses InfluxDB's line protocol a line at a time. It accepts what either of InfluxDB's two parsers accepts,
/// including CRLF, integers with the suffix u, and repeated tags. The callers skip a byte order mark.
/// </summary>
/// <param name="unit">Nanoseconds in the unit of the timestamps.</param>
/// <param name="now">The time of lines that have none.</param>
public sealed class LineParser(long unit, long now, SampleBatch samples, SensorLookup lookup)
{
    private const int MaxQuotedBytes = 40;

    private static readonly SearchValues<byte> EndOfValue = SearchValues.Create(", \r\n"u8);
    private static readonly SearchValues<byte> EndOfMeasurement = SearchValues.Create(", \n"u8);
    private static readonly SearchValues<byte> EndOfKey = SearchValues.Create(", =\n"u8);

    private readonly List<(Range Key, Range Value)> tags = [];
    private readonly List<(Range Key, SampleValue Value)> fields = [];
    private readonly SeriesName series = new();
    private readonly long latest = (long.MaxValue - 1) / unit;
    private readonly long earliest = (long.MinValue + 2) / unit;
    private int at;
    private bool inOpenString;

    /// <summary>
    /// The approximate total length of the names of all samples so far. It measures the cost of parsing them.
    /// </summary>
    public long NameBytes { get; private set; }

    /// <summary>Why the last bad line was bad, as the end of a sentence.</summary>
    public string Problem { get; private set; } = "";

    /// <summary>
    /// Adds the samples of the first line in <paramref name="text"/>. A line that is not good adds nothing.
    /// </summary>
    /// <param name="isAll">Whether the text ends where the input does.</param>
    /// <param name="length">
    /// The bytes that the line takes, with its line break. A quoted text may hold more line breaks.
    /// </param>
    public LineKind Read(ReadOnlySpan<byte> text, bool isAll, out int length)
    {
        ReadOnlySpan<byte> line = text[..Math.Min(text.Length, WriteLimits.LineBytes + 1)];
        at = 0;
        inOpenString = false;
        LineKind kind = Parse(line, out Range measurement, out long time);
        int end = kind == LineKind.Bad ? EndOfBadLine(line) : at;
        if (end == line.Length && line.Length > WriteLimits.LineBytes)
        {
            kind = Fail($"it is longer than {WriteLimits.LineBytes} bytes");
            end = EndOfLine(text, end);
        }
        else if (!isAll && (end == text.Length || (inOpenString && text.Length <= WriteLimits.LineBytes)))
        {
            length = 0;
            return LineKind.Unfinished;
        }

        length = Math.Min(end + 1, text.Length);
        if (kind is LineKind.Timestamped or LineKind.Untimed && !AddSamples(line, measurement, time))
        {
            return LineKind.Bad;
        }

        return kind;
    }

    /// <summary>Quotes the beginning of a text for a message.</summary>
    internal static string Quote(ReadOnlySpan<byte> text)
    {
        if (text.Length > MaxQuotedBytes)
        {
            return $"'{Encoding.UTF8.GetString(text[..MaxQuotedBytes])}...'";
        }

        return $"'{Encoding.UTF8.GetString(text)}'";
    }

    /// <summary>The byte at a position. The end of the text counts as a line break.</summary>
    private static int Peek(ReadOnlySpan<byte> line, int position) => position < line.Length ? line[position] : '\n';

    private static int EndOfLine(ReadOnlySpan<byte> text, int from)
    {
        int offset = text[from..].IndexOf((byte)'\n');
        return offset < 0 ? text.Length : from + offset;
    }

    /// <returns>The position of the next of these bytes, or the end of the text.</returns>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int FindAny(ReadOnlySpan<byte> text, int from, SearchValues<byte> bytes)
    {
        int offset = text[from..].IndexOfAny(bytes);
        return offset < 0 ? text.Length : from + offset;
    }

    /// <returns>The position of the quote that closes the one at <paramref name="open"/>, or -1.</returns>
    private static int ClosingQuote(ReadOnlySpan<byte> line, int open)
    {
        int position = open + 1;
        while (position < line.Length)
        {
            int offset = line[position..].IndexOfAny("\"\\"u8);
            if (offset < 0)
            {
                break;
            }

            position += offset;
            if (line[position] == '"')
            {
                return position;
            }

            // Skip the backslash and the byte that it escapes.
            position += 2;
        }

        return -1;
    }

    private LineKind Parse(ReadOnlySpan<byte> line, out Range measurement, out long time)
    {
        measurement = default;
        time = now;
        SkipBlanks(line);
        if (Peek(line, at) is '\n' or '#')
        {
            at = EndOfLine(line, at);
            return LineKind.Blank;
        }

        measurement = ReadName(line, EndOfMeasurement);
        if (line[measurement].IsEmpty)
        {
            return Fail("it has no measurement");
        }

        if ((ParseTags(line) ?? ParseFields(line)) is { } problem)
        {
            return Fail(problem);
        }

        SkipBlanks(line);
        if (Peek(line, at) == '\n')
        {
            return LineKind.Untimed;
        }

        return ParseTimestamp(line, out time);
    }

    private LineKind ParseTimestamp(ReadOnlySpan<byte> line, out long time)
    {
        time = 0;
        ReadOnlySpan<byte> rest = line[at..];
        if (rest[0] == '+' || !Utf8Parser.TryParse(rest, out long count, out int used))
        {
            return FailTimestamp(rest);
        }

        at += used;
        SkipBlanks(line);
        if (Peek(line, at) != '\n')
        {
            return FailTimestamp(rest);
        }

        if (count < earliest || count > latest)
        {
            return Fail($"the timestamp {Quote(rest[..used])} lies outside the years 1677 to 2262 at this precision");
        }

        time = count * unit;
        return LineKind.Timestamped;
    }

    private LineKind FailTimestamp(ReadOnlySpan<byte> rest)
    {
        int end = rest.IndexOfAny("\r\n"u8);
        if (end >= 0)
        {
            rest = rest[..end];
        }

        return Fail($"the timestamp {Quote(rest)} is not a 64-bit integer");
    }

    /// <returns>Null, or what is wrong with the tags.</returns>
    private string? ParseTags(ReadOnlySpan<byte> line)
    {
        tags.Clear();
        while (Peek(line, at) == ',')
        {
            at++;
            Range key = ReadName(line, EndOfKey);
            if (line[key].IsEmpty)
            {
                return "a tag has no key";
            }

            if (Peek(line, at) != '=')
            {
                return $"the tag {Quote(line[key])} has no value";
            }

            at++;
            int start = at;

            // InfluxDB 1.x accepts an unescaped = as a value's first character.
            if (Peek(line, at) == '=')
            {
                at++;
            }

            Range value = start..ReadName(line, EndOfKey).End;
            if (Peek(line, at) == '=')
            {
                return $"the tag {Quote(line[key])} has an = without a backslash in its value";
            }

            if (line[value].IsEmpty)
            {
                return $"the tag {Quote(line[key])} has no value";
            }

            tags.Add((key, value));
        }

        return null;
    }

    /// <returns>Null, or what is wrong with the fields.</returns>
    private string? ParseFields(ReadOnlySpan<byte> line)
    {
        fields.Clear();
        SkipBlanks(line);
        while (true)
        {
            Range key = ReadName(line, EndOfKey);
            if (line[key].IsEmpty)
            {
                bool hasNoFields = fields.Count == 0 && Peek(line, at) == '\n';
                return hasNoFields ? "it has no field" : "a field has no key";
            }

            if (Peek(line, at) != '=')
            {
                return $"the field {Quote(line[key])} has no value (a space or comma in a name needs a backslash)";
            }

            at++;
            int start = at;
            if (Peek(line, at) == '"' && !SkipQuoted(line))
            {
                at = start;
                inOpenString = true;
                return $"the text of the field {Quote(line[key])} has no closing quote (a backslash before a "
                    + "quote makes it part of the text)";
            }

            at = FindAny(line, at, EndOfValue);
            if (FieldValues.Parse(line[start..at], out SampleValue value) is { } problem)
            {
                if (at == start)
                {
                    return $"the field {Quote(line[key])} {problem}";
                }

                return $"the value {Quote(line[start..at])} of {Quote(line[key])} {problem}";
            }

            fields.Add((key, value));
            if (Peek(line, at) != ',')
            {
                return null;
            }

            at++;
        }
    }

    /// <summary>Moves past a quoted text. InfluxDB 1.x accepts unescaped quotes inside it, if they pair up.</summary>
    /// <returns>False if a quote is not closed.</returns>
    private bool SkipQuoted(ReadOnlySpan<byte> line)
    {
        while (true)
        {
            int offset = line[at..].IndexOfAny(", \n\""u8);
            if (offset < 0 || line[at + offset] != '"')
            {
                return true;
            }

            int close = ClosingQuote(line, at + offset);
            if (close < 0)
            {
                return false;
            }

            // A quote on a later line belongs to that line, unless a value ends with it.
            bool isOnLaterLine = line[at..close].Contains((byte)'\n');
            if (isOnLaterLine && !EndOfValue.Contains((byte)Peek(line, close + 1)))
            {
                return false;
            }

            at = close + 1;
        }
    }

    private bool AddSamples(ReadOnlySpan<byte> line, Range measurement, long time)
    {
        SortTags(line);
        ReadOnlySpan<(Range, Range)> sorted = CollectionsMarshal.AsSpan(tags);

        long nameBytes = (long)fields.Count * fields[0].Key.Start.Value;
        if (nameBytes > WriteLimits.NameBytesInLine)
        {
            Fail(
                $"its fields times the length of its measurement and tags are more than {WriteLimits.NameBytesInLine}"
            );
            return false;
        }

        NameBytes += nameBytes;

        // Check all names before any sensor is announced. Escaping makes at most four bytes of one, so short lines are
        // safe.
        if (at > SensorNames.MaxBytes / 4)
        {
            foreach ((Range key, _) in fields)
            {
                if (series.Of(line, measurement, sorted, key).Length > SensorNames.MaxBytes)
                {
                    Fail($"a sensor's name is longer than {SensorNames.MaxBytes} bytes");
                    return false;
                }
            }
        }

        foreach ((Range key, SampleValue value) in fields)
        {
            samples.Add(lookup(series.Of(line, measurement, sorted, key)), time, value);
        }

        return true;
    }

    // Most clients send their tags sorted, so the order is checked first.
    private void SortTags(ReadOnlySpan<byte> line)
    {
        static int Compare(ReadOnlySpan<byte> text, (Range Key, Range Value) left, (Range Key, Range Value) right)
        {
            int order = text[left.Key].SequenceCompareTo(text[right.Key]);
            if (order != 0)
            {
                return order;
            }

            return text[left.Value].SequenceCompareTo(text[right.Value]);
        }

        for (int tag = 1; tag < tags.Count; tag++)
        {
            if (Compare(line, tags[tag - 1], tags[tag]) > 0)
            {
                byte[] copy = line[..tags[^1].Value.End].ToArray();
                tags.Sort((left, right) => Compare(copy, left, right));
                return;
            }
        }
    }

    /// <summary>
    /// Goes to the first of <paramref name="ends"/> that has no backslash before it. Nothing escapes a line break.
    /// </summary>
    private Range ReadName(ReadOnlySpan<byte> line, SearchValues<byte> ends)
    {
        int start = at;
        at = FindAny(line, at, ends);
        while (at > start && Peek(line, at) != '\n' && line[at - 1] == '\\')
        {
            at = FindAny(line, at + 1, ends);
        }

        return start..at;
    }

    private void SkipBlanks(ReadOnlySpan<byte> line)
    {
        while (Peek(line, at) is ' ' or '\t' or '\r' or '\0')
        {
            at++;
        }
    }

    // The rest of a bad line may hold a quoted text with line breaks, which must not be taken for new lines.
    private int EndOfBadLine(ReadOnlySpan<byte> line)
    {
        int end = at;
        for (; Peek(line, end) != '\n'; end++)
        {
            if (!inOpenString && line[end..].StartsWith("=\""u8))
            {
                int close = ClosingQuote(line, end + 1);
                end = Math.Max(end, close);
                inOpenString = close < 0;
            }
        }

        return end;
    }

    private LineKind Fail(string problem)
    {
        Problem = problem;
        return LineKind.Bad;
    }
}
