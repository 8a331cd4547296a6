using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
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

    private readonly ReadContext context;
    private readonly LineReader lines;
    private readonly DelimitedRow cells;
    private readonly TimeParser starts;
    private readonly TruncationCheck truncationCheck = new();
    private readonly SentinelValues sentinels;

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
        SampleTime Start,
        decimal X0,
        decimal First,
        decimal Step
    );

    private LabViewReader(ReadContext context, IReadOnlyList<string> firstLines)
    {
        this.context = context;
        lines = new LineReader(context.File, context.Options.Encoding);
        starts = new TimeParser(context, statedZone: null);
        sentinels = new SentinelValues(context);
        cells = new DelimitedRow(context.Options.Separator ?? FindSeparator(firstLines));
        context.Note("a LabVIEW measurement file");
    }

    /// <summary>Whether the rows are evenly spaced, and have no X values of their own.</summary>
    private bool HasNoXValues => Entry("X_Columns", 1) == "No";

    public static IRowReader? TryOpen(ReadContext context, FileStart start)
    {
        if (!start.Text.Lines.Take(3).Any(IsOpening))
        {
            return null;
        }

        return new LabViewReader(context, start.Text.Lines);
    }

    public bool ReadRow()
    {
        if (!lines.MoveNext())
        {
            sentinels.Finish();
            return false;
        }

        context.StartLine(lines.Number, lines.LacksLineBreak);

        RefuseLostRows();

        if (!NulBytes.Accepts(context, lines.Current))
        {
            return true;
        }

        // A quote can only be in a comment, which is the last cell.
        cells.Split(lines.Current);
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
        else if (cells.Width() > 0 && !key.StartsWith("```"))
        {
            if (!channelsAreStale || TryChannels())
            {
                ReadValues();
                row++;
            }
        }

        return true;
    }

    public void Dispose() => lines.Dispose();

    private static bool IsOpening(string line) =>
        line.TrimStart('"').StartsWith("LabVIEW Measurement", StringComparison.Ordinal);

    // The separator is whatever follows a key that every header has.
    private static char FindSeparator(IReadOnlyList<string> firstLines)
    {
        const string Key = "Writer_Version";
        foreach (string line in firstLines)
        {
            string unquoted = line.Replace("\"", "");
            if (unquoted.StartsWith(Key, StringComparison.Ordinal) && unquoted.Length > Key.Length)
            {
                return unquoted[Key.Length];
            }
        }

        return '\t';
    }

    // Without X values a row's time comes from its number, so NUL bytes in place of rows must stop the import.
    private void RefuseLostRows()
    {
        bool hasNulBytes = !lines.LacksLineBreak && lines.Current.Contains("\0\0", StringComparison.Ordinal);
        if (hasNulBytes && HasNoXValues)
        {
            throw context.Error(
                "NUL bytes stand for an unknown number of rows, so the times of those after them are unknown",
                "Cut the segment off there."
            );
        }
    }

    private void ReadHeaderLine(string key)
    {
        bool isRowOfValues = Numbers.IsNumber(key) || (key == "" && cells.Width() > 0);
        if (names.Length > 0 && isRowOfValues)
        {
            throw context.Error($"a row of values stands in a header, before its {EndOfHeader}", "Restore that line.");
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
        string[] entries = header.GetValueOrDefault(key, []);
        if (column < entries.Length && entries[column] != "")
        {
            return entries[column];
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
            if (!context.LineMayBeCut)
            {
                throw context.Error("no X_Value line has named the columns", "Restore that line.");
            }

            return context.Reject("it is not a whole header");
        }

        List<Channel> found = FindChannels();
        foreach ((FileSensor sensor, int count) in found.CountBy(channel => channel.Sensor))
        {
            if (count > 1)
            {
                throw context.Error(
                    $"two channels are called {MessageText.Quote(sensor.NameInFile)}",
                    "Give each a name of its own."
                );
            }
        }

        if (HasNoXValues)
        {
            context.Note("the nth sample's time is its channel's start plus n times Delta_X");
        }
        else
        {
            context.Note("a sample's time is its channel's start plus its X_Value, counted from X0");
        }

        channels = [.. found];
        channelsAreStale = false;
        row = 0;
        return true;
    }

    private List<Channel> FindChannels()
    {
        List<Channel> found = [];
        int xColumn = 0;
        for (int column = 1; column < names.Length; column++)
        {
            string name = names[column];
            bool isComment = name == "Comment" && column == names.Length - 1;
            if (name == "X_Value")
            {
                xColumn = column;
            }
            else if (!isComment && !context.Options.IgnoredColumns.Contains(name))
            {
                found.Add(ChannelOf(column, HasNoXValues ? -1 : xColumn));
            }
        }

        return found;
    }

    private Channel ChannelOf(int column, int xColumn)
    {
        string name = names[column];
        const string OnlyTimeSeries = "Only named time series can be stored.";
        if (name == "")
        {
            throw context.Error($"column {column + 1} has no name", OnlyTimeSeries);
        }

        string dimension = Entry("X_Dimension", column);
        if (dimension is not ("" or "Time"))
        {
            throw context.Error(
                $"{MessageText.Quote(name)} runs over {MessageText.Quote(dimension)}, not over time",
                OnlyTimeSeries
            );
        }

        string written = $"{Entry("Date", column)} {Entry("Time", column)}";
        _ = Numbers.TryExact(Entry("X0", column), out decimal first);
        bool hasStep = Numbers.TryExact(Entry("Delta_X", column), out decimal step);
        if ((!hasStep && xColumn < 0) || Math.Abs(step) > 1e9m || Math.Abs(first) > 1e10m)
        {
            throw context.Error(
                $"the header gives {MessageText.Quote(name)} no Delta_X and X0 that are seconds",
                "Correct the header above this line."
            );
        }

        FileSensor sensor = context.Sensors.GetOrAdd(name);
        string unit = Entry("Y_Unit_Label", column, shared: false);
        if (unit != "")
        {
            sensor.Unit ??= unit;
        }

        bool isDateAndTime =
            TimeScanner.TryScan(written, out ParsedTime parts) && parts.HasDate && parts.TimeOfDay is not null;
        if (!isDateAndTime || !starts.TryRead(written, sensor.Order, finerTime: null, out SampleTime start))
        {
            throw context.Error(
                $"the header gives {MessageText.Quote(name)} the start {MessageText.Quote(written)}, "
                    + "which is no date and time",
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
        bool isCutShort = context.LineMayBeCut && channels.Length > 0 && cells.Count <= channels[^1].Column;
        if (width > names.Length || isCutShort)
        {
            context.Reject($"it has {MessageText.Count(cells.Count, "cell")} where the header has {names.Length}");
            return;
        }

        if (HasNoXValues && !cells[0].IsEmpty && !Numbers.IsNumber(cells[0]))
        {
            context.Reject($"{MessageText.Quote(cells[0])} is neither a header nor a row of values");
            return;
        }

        bool hasComment = width == names.Length && names[^1] == "Comment";
        ReadOnlySpan<char> lastCell = cells[cells.Count - 1];
        if (!hasComment && !lastCell.IsEmpty && !truncationCheck.Accepts(context, lastCell, sensor: null))
        {
            return;
        }

        foreach (Channel channel in channels)
        {
            if (!Add(channel))
            {
                return;
            }
        }

        if (hasComment)
        {
            context.CountSkipped("comment");
        }

        context.KeepRow();
    }

    /// <returns>Null if the time is beyond what the store can hold.</returns>
    private static SampleTime? TimeOf(Channel channel, decimal x)
    {
        const decimal MaxNanoseconds = 9e18m;
        if (Math.Abs(x) > 1e11m)
        {
            return null;
        }

        // An X value of this size is LabVIEW's own timestamp: seconds since 1904, in UTC.
        bool isAbsolute = x > SecondsFrom1904To1970;
        decimal nanoseconds = channel.Start.Utc + ((x - channel.X0) * Timestamps.NanosecondsPerSecond);
        if (isAbsolute)
        {
            nanoseconds = (x - SecondsFrom1904To1970) * Timestamps.NanosecondsPerSecond;
        }

        if (Math.Abs(nanoseconds) > MaxNanoseconds)
        {
            return null;
        }

        long utc = (long)decimal.Round(nanoseconds);
        if (isAbsolute)
        {
            return SampleTime.At(utc);
        }

        return new SampleTime(utc, utc - channel.Start.Utc + channel.Start.Written);
    }

    private bool Add(Channel channel)
    {
        ReadOnlySpan<char> cell = cells[channel.Column];
        decimal x = channel.First + (row * channel.Step);
        if (channel.XColumn >= 0)
        {
            ReadOnlySpan<char> xCell = cells[channel.XColumn];
            bool channelHasEnded = cell.IsEmpty && xCell.IsEmpty;
            if (!channelHasEnded && !Numbers.TryExact(xCell, out x))
            {
                return context.Reject($"the X_Value {MessageText.Quote(xCell)} is not a number");
            }
        }

        if (cell.IsEmpty || sentinels.IsMissing(cell))
        {
            context.AddMissing();
            return true;
        }

        // LabVIEW writes no thousands marks, and older files do not say which decimal mark they have.
        if (!Numbers.TryWithEitherMark(cell, out SampleValue value))
        {
            return context.Reject(
                $"the value {MessageText.Quote(cell)} of {MessageText.Quote(channel.Sensor.NameInFile)} is not a number"
            );
        }

        if (TimeOf(channel, x) is not { } time)
        {
            return context.Reject($"the X value {x} puts it beyond the years that the store holds");
        }

        sentinels.Add(channel.Sensor, time, value, Status.Good);
        return true;
    }
}
