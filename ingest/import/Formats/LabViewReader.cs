using SciTS.Core;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Formats;

/// <summary>
/// Reads a LabVIEW measurement file: a header, and then segments that each have a header of their own, column names and
/// rows.
/// </summary>
internal sealed class LabViewReader : IRowReader
{
    private const string EndOfHeader = "***End_of_Header***";
    private const decimal SecondsFrom1904To1970 = 2_082_844_800;

    private static readonly HashSet<string> HeaderOpeners =
    [
        "LabVIEW Measurement",
        "Channels",
        "Notes",
        "Test_Name",
        "Test_Series",
        "Test_Numbers",
        "UUT_Name",
        "UUT_S/N",
        "UUT_M/N",
    ];

    private readonly Reading reading;
    private readonly Lines lines;
    private readonly Cells cells;
    private readonly TimeCells starts;
    private readonly LastCells endings = new();
    private readonly MarkerValues markers;

    // A segment's header overrides the file's. Each entry has a cell for each column.
    private readonly Dictionary<string, string[]> header = [];
    private string[] names = [];
    private Channel[] channels = [];
    private bool channelsAreStale = true;
    private bool inHeader = true;
    private bool inSpecialBlock;
    private long row;

    /// <param name="XColumn">-1 where the rows are evenly spaced.</param>
    /// <param name="X0">The X value at <paramref name="Start"/>.</param>
    /// <param name="First">The X value of the segment's first row.</param>
    private sealed record Channel(
        FileSensor Sensor,
        int Column,
        int XColumn,
        Moment Start,
        decimal X0,
        decimal First,
        decimal Step
    );

    public LabViewReader(Reading reading, Lines lines, IReadOnlyList<string> head)
    {
        const string Key = "Writer_Version";
        string? version = head.Select(line => line.Replace("\"", ""))
            .FirstOrDefault(line => line.StartsWith(Key, StringComparison.Ordinal) && line.Length > Key.Length);
        this.reading = reading;
        this.lines = lines;
        starts = new TimeCells(reading, statedZone: null);
        markers = new MarkerValues(reading);
        cells = new Cells(reading.Options.Separator ?? version?[Key.Length] ?? '\t');
        reading.Note("a LabVIEW measurement file");
    }

    public static bool IsOpening(string line) =>
        line.TrimStart('"').StartsWith("LabVIEW Measurement", StringComparison.Ordinal);

    public bool ReadRow()
    {
        if (!lines.MoveNext())
        {
            markers.Finish();
            return false;
        }

        reading.StartLine(lines.Number, lines.IsOpen);

        if (
            !lines.IsOpen
            && lines.Current.Contains("\0\0", StringComparison.Ordinal)
            && header.GetValueOrDefault("X_Columns") is [_, "No", ..]
        )
        {
            throw reading.Error(
                "NUL bytes stand for an unknown number of rows, so the times of those after them are unknown",
                "Cut the segment off there."
            );
        }

        if (!NulBytes.LeaveWhole(reading, lines.Current))
        {
            return true;
        }

        // A quote can only be in a comment, which is the last cell.
        _ = cells.Split(lines.Current);
        ReadOnlySpan<char> key = cells[0];
        if (inSpecialBlock || key is "***Start_Special***")
        {
            inSpecialBlock = key is not "***End_Special***";
        }
        else if (key is "X_Value")
        {
            string[] next = cells.ToArray();
            channelsAreStale = channelsAreStale || !next.SequenceEqual(names);
            inHeader = false;
            names = next;
        }
        else if (inHeader || HeaderOpeners.GetAlternateLookup<ReadOnlySpan<char>>().Contains(key))
        {
            ReadHeaderLine(key.ToString());
        }
        else if (cells.Width() > 0 && key is not ['`', '`', '`', ..] && (!channelsAreStale || TryChannels()))
        {
            ReadValues();
            row++;
        }

        return true;
    }

    public void Dispose() => lines.Dispose();

    private void ReadHeaderLine(string key)
    {
        if (names is not [] && (key == "" ? cells.Width() > 0 : Numbers.IsNumber(key)))
        {
            throw reading.Error($"a row of values stands in a header, before its {EndOfHeader}", "Restore that line.");
        }

        if (key == "Channels")
        {
            header.Remove("Y_Unit_Label");
        }

        inHeader = key != EndOfHeader;
        channelsAreStale = true;
        if (key is "Date" or "Time" or "X0" or "Delta_X" or "X_Columns" or "X_Dimension" or "Y_Unit_Label")
        {
            header[key] = cells.ToArray();
        }
    }

    /// <param name="shared">Whether the first channel's entry stands for a column that has none.</param>
    private string Entry(string key, int column, bool shared = true)
    {
        if (
            header.GetValueOrDefault(key, []) is var entries
            && entries.ElementAtOrDefault(column) is { Length: > 0 } own
        )
        {
            return own;
        }

        if (!shared)
        {
            return "";
        }

        return entries.ElementAtOrDefault(1) ?? "";
    }

    private bool TryChannels()
    {
        if (names is [])
        {
            if (!reading.LineIsOpen)
            {
                throw reading.Error("no X_Value line has named the columns", "Restore that line.");
            }

            return reading.Reject("it is not a whole header");
        }

        List<Channel> found = [];
        bool hasX = Entry("X_Columns", 1) != "No";
        for (int column = 1, x = 0; column < names.Length; column++)
        {
            if (names[column] == "X_Value")
            {
                x = column;
            }

            if (
                x != column
                && !(column == names.Length - 1 && names[column] == "Comment")
                && !reading.Options.IgnoredColumns.Contains(names[column])
            )
            {
                found.Add(ChannelOf(column, hasX ? x : -1));
            }
        }

        if (found.CountBy(channel => channel.Sensor).FirstOrDefault(sensor => sensor.Value > 1).Key is { } twice)
        {
            throw reading.Error(
                $"two channels are called {Words.Quote(twice.Written)}",
                "Give each a name of its own."
            );
        }

        reading.Note(
            hasX
                ? "a sample's time is its channel's start plus its X_Value, counted from X0"
                : "the nth sample's time is its channel's start plus n times Delta_X"
        );
        channels = [.. found];
        channelsAreStale = false;
        row = 0;
        return true;
    }

    private Channel ChannelOf(int column, int xColumn)
    {
        string name = names[column];
        if (name == "" || Entry("X_Dimension", column) is not ("" or "Time"))
        {
            throw reading.Error(
                name == ""
                    ? $"column {column + 1} has no name"
                    : $"{Words.Quote(name)} runs over {Words.Quote(Entry("X_Dimension", column))}, not over time",
                "Only named time series can be stored."
            );
        }

        string written = $"{Entry("Date", column)} {Entry("Time", column)}";
        _ = Numbers.TryExact(Entry("X0", column), out decimal first);
        if (
            !Numbers.TryExact(Entry("Delta_X", column), out decimal step) && xColumn < 0
            || Math.Abs(step) > 1e9m
            || Math.Abs(first) > 1e10m
        )
        {
            throw reading.Error(
                $"the header gives {Words.Quote(name)} no Delta_X and X0 that are seconds",
                "Correct the header above this line."
            );
        }

        FileSensor sensor = reading.Sensors.Named(name);
        sensor.Unit ??= Entry("Y_Unit_Label", column, shared: false) is { Length: > 0 } unit ? unit : null;
        if (
            !TimeScanner.TryScan(written, out WrittenTime parts)
            || parts is not { HasDate: true, Clock: not null }
            || !starts.TryRead(written, sensor.Order, finer: null, out Moment start)
        )
        {
            throw reading.Error(
                $"the header gives {Words.Quote(name)} the start {Words.Quote(written)}, which is no date and time",
                "Correct the header above this line."
            );
        }

        // A segment that repeats the start of the one before goes on counting from that one's X0.
        decimal x0 = Array.Find(channels, earlier => earlier.Sensor == sensor && earlier.Start == start)?.X0 ?? first;
        return new Channel(sensor, column, xColumn, start, x0, first, step);
    }

    private void ReadValues()
    {
        int width = cells.Width();
        if (width > names.Length || (reading.LineIsOpen && channels is [.., var last] && cells.Count <= last.Column))
        {
            _ = reading.Reject($"it has {Words.Count(cells.Count, "cell")} where the header has {names.Length}");
            return;
        }

        if (Entry("X_Columns", 1) == "No" && !cells[0].IsEmpty && !Numbers.IsNumber(cells[0]))
        {
            _ = reading.Reject($"{Words.Quote(cells[0])} is neither a header nor a row of values");
            return;
        }

        bool hasComment = width == names.Length && names[^1] == "Comment";
        ReadOnlySpan<char> lastCell = cells[cells.Count - 1];
        if (!(hasComment || lastCell.IsEmpty || endings.Accepts(reading, lastCell, sensor: null)) || !channels.All(Add))
        {
            return;
        }

        if (hasComment)
        {
            reading.PassOver("comment");
        }

        reading.KeepRow();
    }

    private bool Add(Channel channel)
    {
        ReadOnlySpan<char> cell = cells[channel.Column];
        decimal x = channel.First + (row * channel.Step);
        if (
            channel.XColumn >= 0
            && !(cell.IsEmpty && cells[channel.XColumn].IsEmpty)
            && !Numbers.TryExact(cells[channel.XColumn], out x)
        )
        {
            return reading.Reject($"the X_Value {Words.Quote(cells[channel.XColumn])} is not a number");
        }

        if (cell.IsEmpty || markers.IsMissing(cell))
        {
            reading.AddMissing();
            return true;
        }

        // LabVIEW writes no thousands marks, and older files do not say which decimal mark they have.
        if (!Numbers.TryPlain(cell, cell.Contains(',') ? ',' : '.', out SampleValue value))
        {
            return reading.Reject(
                $"the value {Words.Quote(cell)} of {Words.Quote(channel.Sensor.Written)} is not a number"
            );
        }

        // An X value of this size is LabVIEW's own timestamp: seconds since 1904, in UTC.
        bool absolute = x > SecondsFrom1904To1970;
        decimal nanoseconds =
            Math.Abs(x) > 1e11m ? decimal.MaxValue
            : absolute ? (x - SecondsFrom1904To1970) * Timestamps.NanosecondsPerSecond
            : channel.Start.Utc + ((x - channel.X0) * Timestamps.NanosecondsPerSecond);
        if (Math.Abs(nanoseconds) > 9e18m)
        {
            return reading.Reject($"the X value {x} puts it beyond the years that the store holds");
        }

        long utc = (long)decimal.Round(nanoseconds);
        var time = new Moment(utc, absolute ? utc : utc - channel.Start.Utc + channel.Start.Written);
        markers.Add(channel.Sensor, time, value, Status.Good);
        return true;
    }
}
