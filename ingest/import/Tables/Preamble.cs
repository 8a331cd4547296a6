using System.Text.RegularExpressions;
using NodaTime;
using SciTS.Core;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Tables;

/// <summary>The lines above a table's rows, its header among them, and what they say about its times.</summary>
internal sealed partial class Preamble(IReadOnlyList<string> lines)
{
    private const int MaxSearchedLength = 300;

    private readonly HashSet<string> all = [.. lines];

    public IReadOnlyList<string> Lines => lines;

    /// <summary>Whether the line is one of these. Files that were concatenated repeat them.</summary>
    public bool Has(ReadOnlySpan<char> line) => all.GetAlternateLookup<ReadOnlySpan<char>>().Contains(line);

    /// <summary>A line such as "Time zone: UTC+01:00". Null if there is none, or if it names UTC.</summary>
    /// <param name="headerLine">Only the lines above it are searched.</param>
    /// <returns>The zone as --timezone takes it, or null for one that is written in another way.</returns>
    public (string? Zone, long Line)? Zone(long headerLine)
    {
        foreach ((string text, long line) in Numbered())
        {
            if (line == headerLine)
            {
                break;
            }

            if (!NamesZone().IsMatch(text) && !SpeaksOfTimesInZone().IsMatch(text))
            {
                continue;
            }

            if (StatedZones.InHeading(text) is not { } zone)
            {
                return (null, line);
            }

            if (zone.MinOffset != zone.MaxOffset)
            {
                return (zone.Id, line);
            }

            if (zone.MaxOffset != Offset.Zero)
            {
                return ($"{zone.MaxOffset:m}", line);
            }
        }

        return null;
    }

    /// <summary>
    /// The start that the lines name, if it is so far from the first row's time that one of them is misread.
    /// </summary>
    public (string Time, long Line)? StartFarFrom(long firstTime)
    {
        const long FiveYears = 5 * 365 * ParsedTime.Day;
        if (Start() is not var (time, line) || !NamesStart().IsMatch(lines[(int)line - 1]))
        {
            return null;
        }

        if (Int128.Abs((Int128)StartTime.Parse(time).Wall - firstTime) > FiveYears)
        {
            return (time, line);
        }

        return null;
    }

    /// <summary>The likeliest start of the recording, as --start takes it. It is only ever suggested.</summary>
    public (string Time, long Line)? Start()
    {
        foreach ((string text, long line) in Short().OrderByDescending(one => NamesStart().IsMatch(one.Text)))
        {
            if (!TimeScanner.TryScan(DateAndTime().Match(text).ValueSpan, out ParsedTime written) || !written.HasDate)
            {
                continue;
            }

            if (UnambiguousWall(written) is not { } wall)
            {
                continue;
            }

            if (written.Offset is { } offset)
            {
                return (Timestamps.Format(wall - offset), line);
            }

            return (Timestamps.Format(wall).TrimEnd('Z'), line);
        }

        return null;
    }

    /// <summary>
    /// Finds a line that gives one time both as a date and as a count of seconds close to the first row's.
    /// </summary>
    public (decimal Count, string Date, long Line)? AnchorOf(decimal firstCount)
    {
        const decimal Week = 7 * 86_400;
        foreach ((string text, long line) in Short())
        {
            Match date = DateAndTime().Match(text);
            if (!date.Success)
            {
                continue;
            }

            foreach (Match number in LargeNumber().Matches(text[..date.Index]))
            {
                bool isClose =
                    Numbers.TryExact(number.ValueSpan, out decimal count)
                    && firstCount > 0
                    && Math.Abs(firstCount - count) < Math.Min(count / 20, Week);
                if (isClose && Shapes.Of(date.ValueSpan) == Shape.DateAndTime)
                {
                    return (count, date.Value, line);
                }
            }
        }

        return null;
    }

    /// <returns>Null if the date is invalid, or if its meaning depends on the order of day and month.</returns>
    private static long? UnambiguousWall(ParsedTime written)
    {
        if (written.Orders == 0)
        {
            return written.Wall(DateOrder.Ymd);
        }

        long? dayFirst = written.Wall(DateOrder.Dmy);
        long? monthFirst = written.Wall(DateOrder.Mdy);
        if (dayFirst is not null && monthFirst is not null && dayFirst != monthFirst)
        {
            return null;
        }

        return dayFirst ?? monthFirst;
    }

    private IEnumerable<(string Text, long Line)> Numbered() => lines.Select((text, at) => (text, at + 1L));

    private IEnumerable<(string Text, long Line)> Short() =>
        Numbered().Where(one => one.Text.Length <= MaxSearchedLength);

    [GeneratedRegex("time ?zone|zeitzone", RegexOptions.IgnoreCase)]
    private static partial Regex NamesZone();

    [GeneratedRegex(
        @"(?i:\b(times?|timestamps?|zeiten)\b).{0,80}"
            + @"\b((UTC|GMT) ?[+-][0-9]|(CES?T|MES?Z|EES?T|[ECMP][SD]T|BST|JST|IST)\b)"
    )]
    private static partial Regex SpeaksOfTimesInZone();

    [GeneratedRegex("start|begin", RegexOptions.IgnoreCase)]
    private static partial Regex NamesStart();

    [GeneratedRegex(@"(?<![0-9.])[0-9]{5,12}(\.[0-9]{1,9})?(?![0-9])")]
    private static partial Regex LargeNumber();

    [GeneratedRegex(
        @"(?<![0-9])([0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{1,4}"
            + @"|([0-9]{1,2}[ -]\p{L}{3,9}|\p{L}{3,9} +[0-9]{1,2},?)[ -][0-9]{4})"
            + @"[ ,T_]+[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
            + @"( ?[AaPp][Mm]\b)?(Z| UTC| ?[+-][0-9]{2}:?[0-9]{2})?"
    )]
    private static partial Regex DateAndTime();
}
