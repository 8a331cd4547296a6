using System.Buffers;
using System.Buffers.Text;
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
/// Reads InfluxDB's line protocol a line at a time. It takes what either of InfluxDB's two parsers takes.
/// </summary>
/// <param name="unit">Nanoseconds in the unit of the timestamps.</param>
/// <param name="now">The time of lines that have none.</param>
public sealed class LineParser(long unit, long now, SampleBatch samples, SensorLookup lookup)
{
    private const int LongestQuoted = 40;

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
    /// About how long the names of all samples so far are together, which is what parsing them costs.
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
            end = text[end..].IndexOf((byte)'\n') is >= 0 and var rest ? end + rest : text.Length;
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

    private static int Peek(ReadOnlySpan<byte> line, int place) => place < line.Length ? line[place] : '\n';

    public static string Quote(ReadOnlySpan<byte> text) =>
        $"'{Encoding.UTF8.GetString(text[..Math.Min(text.Length, LongestQuoted)])}{(text.Length > LongestQuoted ? "..." : "")}'";

    /// <returns>The place of the quote that closes the one at <paramref name="open"/>, or -1.</returns>
    private static int ClosingQuote(ReadOnlySpan<byte> line, int open)
    {
        for (
            int place = open + 1, step;
            place < line.Length && (step = line[place..].IndexOfAny("\"\\"u8)) >= 0;
            place += 2
        )
        {
            place += step;
            if (line[place] == '"')
            {
                return place;
            }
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
            at = line[at..].IndexOf((byte)'\n') is >= 0 and var end ? at + end : line.Length;
            return LineKind.Blank;
        }

        measurement = Name(line, EndOfMeasurement);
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

        ReadOnlySpan<byte> rest = line[at..];
        if (rest[0] != '+' && Utf8Parser.TryParse(rest, out time, out int used))
        {
            at += used;
            SkipBlanks(line);
            if (Peek(line, at) == '\n')
            {
                bool fits = time >= earliest && time <= latest;
                time *= unit;
                if (fits)
                {
                    return LineKind.Timestamped;
                }

                return Fail(
                    $"the timestamp {Quote(rest[..used])} lies outside the years 1677 to 2262 at this precision"
                );
            }
        }

        return Fail(
            $"the timestamp {Quote(rest.IndexOfAny("\r\n"u8) is >= 0 and var length ? rest[..length] : rest)} "
                + "is not a 64-bit integer"
        );
    }

    private string? ParseTags(ReadOnlySpan<byte> line)
    {
        tags.Clear();
        while (Peek(line, at) == ',')
        {
            at++;
            Range key = Name(line, EndOfKey);
            if (line[key].IsEmpty || Peek(line, at) != '=')
            {
                if (line[key].IsEmpty)
                {
                    return "a tag has no key";
                }

                return $"the tag {Quote(line[key])} has no value";
            }

            // InfluxDB 1.x takes a first = as it is.
            int start = ++at;
            if (Peek(line, at) == '=')
            {
                at++;
            }

            Range value = start..Name(line, EndOfKey).End;
            if (line[value].IsEmpty || Peek(line, at) == '=')
            {
                return $"the tag {Quote(line[key])} has "
                    + $"{(Peek(line, at) == '=' ? "an = without a backslash in its value" : "no value")}";
            }

            tags.Add((key, value));
        }

        return null;
    }

    private string? ParseFields(ReadOnlySpan<byte> line)
    {
        fields.Clear();
        SkipBlanks(line);
        for (; ; at++)
        {
            Range key = Name(line, EndOfKey);
            if (line[key].IsEmpty || Peek(line, at) != '=')
            {
                if (!line[key].IsEmpty)
                {
                    return $"the field {Quote(line[key])} has no value (a space or comma in a name needs a backslash)";
                }

                if (fields.Count == 0 && Peek(line, at) == '\n')
                {
                    return "it has no field";
                }

                return "a field has no key";
            }

            int start = ++at;

            // InfluxDB 1.x takes quotes inside a text without backslashes, if they pair up.
            while (
                Peek(line, start) == '"'
                && line[at..].IndexOfAny(", \n\""u8) is >= 0 and var step
                && line[at + step] == '"'
            )
            {
                int close = ClosingQuote(line, at + step);

                // A quote on a later line that ends no value is that line's own.
                if (
                    close < 0
                    || (line[at..close].Contains((byte)'\n') && !EndOfValue.Contains((byte)Peek(line, close + 1)))
                )
                {
                    at = start;
                    inOpenString = true;
                    return $"the text of the field {Quote(line[key])} has no closing quote (a backslash before a "
                        + "quote makes it part of the text)";
                }

                at = close + 1;
            }

            at = line[at..].IndexOfAny(EndOfValue) is >= 0 and var end ? at + end : line.Length;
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
        }
    }

    private bool AddSamples(ReadOnlySpan<byte> line, Range measurement, long time)
    {
        SortTags(line);
        ReadOnlySpan<(Range, Range)> sorted = CollectionsMarshal.AsSpan(tags);

        long nameBytes = (long)fields.Count * fields[0].Key.Start.Value;
        if (nameBytes > WriteLimits.NameBytesInLine)
        {
            _ = Fail(
                $"its fields times the length of its measurement and tags are more than {WriteLimits.NameBytesInLine}"
            );
            return false;
        }

        NameBytes += nameBytes;

        // Checked before any sensor is announced. A byte of the line makes four of the name at most.
        for (int field = 0; field < fields.Count && at > SensorNames.MaxBytes / 4; field++)
        {
            if (series.Of(line, measurement, sorted, fields[field].Key).Length > SensorNames.MaxBytes)
            {
                _ = Fail($"a sensor's name is longer than {SensorNames.MaxBytes} bytes");
                return false;
            }
        }

        foreach ((Range key, SampleValue value) in fields)
        {
            samples.Add(lookup(series.Of(line, measurement, sorted, key)), time, value);
        }

        return true;
    }

    // Clients mostly send them sorted.
    private void SortTags(ReadOnlySpan<byte> line)
    {
        static int Compare(ReadOnlySpan<byte> text, (Range Key, Range Value) left, (Range Key, Range Value) right)
        {
            if (text[left.Key].SequenceCompareTo(text[right.Key]) is not 0 and var order)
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
    private Range Name(ReadOnlySpan<byte> line, SearchValues<byte> ends)
    {
        int start = at;
        while (
            (at = line[at..].IndexOfAny(ends) is >= 0 and var step ? at + step : line.Length) > start
            && Peek(line, at) != '\n'
            && line[at - 1] == '\\'
        )
        {
            at++;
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

    // What follows a line break inside a later text must not be taken for a line.
    private int EndOfBadLine(ReadOnlySpan<byte> line)
    {
        int end = at;
        for (; Peek(line, end) != '\n'; end++)
        {
            if (!inOpenString && line[end..] is [(byte)'=', (byte)'"', ..])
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
