using SciTS.Ingest.Import.Times;

namespace SciTS.Ingest.Import.Tables;

/// <summary>A column of values.</summary>
/// <param name="Name">Empty where the sensor column alone names the sensor.</param>
internal sealed record ValueColumn(int Index, string Name, string? Unit);

/// <summary>Which column holds what, in a text table or a Parquet file. A column that is not there is -1.</summary>
internal sealed class Columns
{
    private readonly Reading reading;
    private readonly string[] headings;
    private readonly Shape[] shapes;
    private readonly Role[] roles;
    private readonly SortedSet<int> free;
    private readonly List<string> leftOut = [];

    /// <param name="shapes">Of the first row's cells.</param>
    /// <param name="units">The units row, or nothing.</param>
    /// <param name="firstRow">Its cells, where they are text.</param>
    /// <param name="reserved">Columns that the format gives a meaning of its own.</param>
    public Columns(Reading reading, string[] headings, Shape[] shapes, string[] units, string[] firstRow, params int[] reserved)
    {
        (this.reading, this.headings, this.shapes, roles) = (reading, headings, shapes, Array.ConvertAll(headings, Headings.RoleOf));
        free = [.. Enumerable.Range(0, headings.Length).Except(reserved)];
        ImportOptions options = reading.Options;
        LeaveOut(column => options.IgnoredColumns.Any(name => IsCalled(column, name)));

        Time = options.TimeColumn is { } named ? Take(named, "--time-column") : TakeTime();
        Clock = TakeClock();
        TimeParts =
        [
            .. new[]
            {
                Clock,
                TakeHalfOfDay(firstRow),
                Take(column => Headings.Key(headings[column]) is "timezone" or "tz" or "utcoffset" or "zeitzone"),
            }.Where(column => column >= 0),
        ];
        Fraction = TakeFraction();
        RefuseHours();
        Pairs = TimeParts is [] && options.SensorColumn is null && Fraction is null ? TimePairs.Find(headings, shapes, Time, free) : [];
        free.ExceptWith(Pairs.Values);

        // With pairs, a time column that is left has lost its values to --ignore. InfluxDB's _start and _stop are its query's range.
        bool IsTime(int column) => Pairs.Count > 0 ? !Pairs.ContainsKey(column) && headings[column] != "" : HoldsTimes(column);
        OtherTimes =
            options.TimeColumn is null && Pairs.Count == 0
                ? [.. free.Where(column => IsTime(column) && headings[column] is not ("_start" or "_stop"))]
                : [];
        LeaveOut(IsTime);

        Sensor =
            options.SensorColumn is { } key ? Take(key, "--sensor-column")
            : Pairs.Count > 0 ? -1
            : TakeSensor();
        int[] values = [.. free.Where(column => roles[column] == Role.Value)];
        if (Pairs.Count == 0 && values is [var value] && (Sensor >= 0 || free.Any(MayNameSensors) || !free.Any(IsPlain)))
        {
            Values = [OnlyValue(value, units.ElementAtOrDefault(value))];
        }
        else
        {
            // Pandas writes its row numbers under no heading.
            LeaveOut(column => (column == 0 && headings[0] is "" or "#") || headings[column] is "Unnamed: 0" or "__index_level_0__");
            Values = ManyValues(units);
        }

        Unnamed = [.. free.Where(column => headings[column] == "")];
        reading.Layout = Sensor < 0 ? "wide" : "long";
        NoteRoles();
    }

    public int Time { get; }

    /// <summary>The time of day, where <see cref="Time"/> has only the date.</summary>
    public int Clock { get; }

    /// <summary>The columns whose text continues that of <see cref="Time"/>: the time of day, AM or PM, and the zone.</summary>
    public int[] TimeParts { get; }

    /// <summary>The column with the fraction of a second, and the nanoseconds in its unit.</summary>
    public (int Column, long Unit)? Fraction { get; }

    /// <summary>Each value column's time column, if they have their own.</summary>
    public Dictionary<int, int> Pairs { get; }

    /// <summary>The time columns that were left out without the user's word.</summary>
    public int[] OtherTimes { get; }

    public int Sensor { get; }

    public int Status { get; private set; } = -1;

    public int Unit { get; private set; } = -1;

    public ValueColumn[] Values { get; }

    /// <summary>Those that must stay empty.</summary>
    public int[] Unnamed { get; }

    /// <param name="key">The row's cell in the sensor column, if there is one.</param>
    public FileSensor SensorOf(ValueColumn column, ReadOnlySpan<char> key)
    {
        FileSensor sensor = reading.Sensors.Named(
            Sensor < 0 ? column.Name
            : column.Name == "" ? key
            : $"{key}.{column.Name}"
        );
        sensor.Unit ??= column.Unit;
        return sensor;
    }

    private bool IsPlain(int column) => roles[column] == Role.Other && headings[column] != "";

    private bool MayNameSensors(int column) =>
        IsPlain(column) && (shapes[column] == Shape.Text || Headings.Key(headings[column]).EndsWith("id", StringComparison.Ordinal));

    // "T2 Time" holds times beside "T1 Time", but "Run time" is a sensor beside "Timestamp".
    private bool HoldsTimes(int column) =>
        roles[column] == Role.Time
        || shapes[column] == Shape.DateAndTime
        || (roles[Time] != Role.Time && shapes[column] == shapes[Time] && TimePairs.NamesTimes(headings[column]));

    private int TakeTime()
    {
        bool IsDate(int column) => shapes[column] >= Shape.Date;
        Func<int, bool>[] bestFirst =
        [
            column => roles[column] == Role.Time && shapes[column] == Shape.DateAndTime,
            column => roles[column] == Role.Time && IsDate(column) && shapes.Contains(Shape.Clock),
            column => roles[column] == Role.Time && shapes[column] == Shape.Count,
            column => roles[column] == Role.Time && IsDate(column),
            IsDate,
            column => roles[column] == Role.Time,
            column => column == 0 && shapes[column] == Shape.Count,
        ];
        return bestFirst.Select(Take).FirstOrDefault(column => column >= 0, -1) is >= 0 and var time
            ? time
            : throw reading.Error($"none of the columns {Words.List(headings)} holds times", "Name the one that does with --time-column.");
    }

    // Beside a bare date, a column called "time" is taken whatever it holds. Left out, it would move every row to midnight.
    private int TakeClock() =>
        shapes[Time] is Shape.Date or Shape.Count
            ? Take(column =>
                shapes[column] == Shape.Clock
                    ? roles[column] == Role.Time || column == Time + 1
                    : roles[column] == Role.Time && shapes[Time] == Shape.Date && shapes[column] < Shape.Count
            )
            : -1;

    private int TakeHalfOfDay(string[] firstRow) =>
        Take(column =>
            Headings.Key(headings[column]) is "ampm" or "meridiem"
            || (
                column == Math.Max(Time, Clock) + 1
                && TimeWords.Find(firstRow.ElementAtOrDefault(column).AsSpan().TrimEnd('.')).Kind == TimeWord.HalfOfDay
            )
        );

    // Away from the time, a column called "ms" is a sensor.
    private (int, long)? TakeFraction()
    {
        int next = TimeParts.Append(Time).Max() + 1;
        long UnitOf(int column) =>
            Headings.Key(headings[column]) switch
            {
                "millisecond" or "milliseconds" or "millisekunde" or "millisekunden" or "millitm" => 1_000_000,
                "microsecond" or "microseconds" => 1000,
                "nanosecond" or "nanoseconds" => 1,
                "ms" or "msec" or "msecs" or "millis" or "millisec" when column == next => 1_000_000,
                "µs" or "μs" or "usec" when column == next => 1000,
                "nsec" or "nanos" when column == next => 1,
                _ => 0,
            };
        return Take(column => UnitOf(column) != 0) is >= 0 and var found ? (found, UnitOf(found)) : null;
    }

    // Taken for a sensor, the hours would leave every row at midnight.
    private void RefuseHours()
    {
        if (
            shapes[Time] == Shape.Date
            && Clock < 0
            && reading.Options.TimeColumn is null
            && Take(column => Headings.Key(headings[column]) is "hour" or "hh" or "stunde") is >= 0 and var hours
        )
        {
            throw reading.Error(
                $"the column {Words.Quote(headings[hours])} seems to hold the time of day as a number",
                $"Write it as 08:00. If it is a sensor, pass --time-column {Words.Quote(headings[Time])}."
            );
        }
    }

    // A column of numbers called "signal" or "channel" is a sensor itself, unless another column is called "value".
    private int TakeSensor() =>
        Take(column => roles[column] == Role.Sensor && (shapes[column] == Shape.Text || free.Any(other => roles[other] == Role.Value)));

    private ValueColumn OnlyValue(int value, string? unit)
    {
        free.Remove(value);
        Status = Take(column => roles[column] == Role.Status);
        Unit = Take(column => roles[column] == Role.Unit);
        if (Sensor < 0 && reading.Options.Sensor is null && Take(MayNameSensors) is >= 0 and var other)
        {
            throw reading.Error(
                $"the column {Words.Quote(headings[other])} may name each row's sensor",
                $"If it does, pass --sensor-column {Words.Quote(headings[other])}. If not, --ignore it, or name the only sensor with --sensor."
            );
        }

        LeaveOut(column => headings[column] != "");
        return new ValueColumn(value, Sensor < 0 ? NameOfOnlySensor() : "", Headings.Split(headings[value]).Unit ?? Headings.AsUnit(unit ?? ""));
    }

    private string NameOfOnlySensor()
    {
        if (reading.Options.Sensor is { } given)
        {
            return given;
        }

        string stem = reading.File.Stem is { Length: > 0 } named ? named : throw reading.Error("nothing names its sensor", "Name it with --sensor.");
        reading.Note($"nothing names the sensor, so it is called {Words.Quote(stem)} after the file; --sensor gives another name");
        return stem;
    }

    private ValueColumn[] ManyValues(string[] units)
    {
        ValueColumn[] split =
        [
            .. free.Where(column => headings[column] != "")
                .Select(column => (column, Parts: Headings.Split(headings[column])))
                .Select(one => new ValueColumn(
                    one.column,
                    one.Parts.Name,
                    one.Parts.Unit ?? Headings.AsUnit(units.ElementAtOrDefault(one.column) ?? "")
                )),
        ];

        // "T [K]" and "T [°C]" keep their units in their names.
        ILookup<string, ValueColumn> byName = split.ToLookup(column => column.Name);
        ValueColumn[] values = Array.ConvertAll(split, column =>
            byName[column.Name].Count() > 1 ? column with { Name = headings[column.Index] } : column
        );
        if (values.CountBy(column => column.Name).FirstOrDefault(name => name.Value > 1).Key is { } twice)
        {
            throw reading.Error($"two columns are called {Words.Quote(twice)}", "Give each a name of its own, or leave both out with --ignore.");
        }

        return values.Length > 0
            ? values
            : throw reading.Error($"none of the columns {Words.List(headings)} holds values", "A table needs times, and values beside them.");
    }

    private void NoteRoles()
    {
        string Of(string what, int column) => column < 0 ? "" : $", {what} in {Words.Quote(headings[column])}";
        string values = Values is [var only] ? Of("values", only.Index) : $", values in {Values.Length:N0} columns";
        string times =
            Pairs.Count > 0
                ? $"each value's own times in {Words.List([.. Pairs.Values.Distinct().Select(column => headings[column])])}"
                : Of("times", Time)[2..] + string.Concat(TimeParts.Select(part => Of(part == Clock ? "times of day" : "more of the time", part)));
        reading.Note(
            $"{times}{Of("fractions of a second", Fraction?.Column ?? -1)}{Of("sensors", Sensor)}{values}{Of("status", Status)}{Of("units", Unit)}"
        );
        if (leftOut.Count > 0)
        {
            reading.Note($"columns left out: {Words.List(leftOut)}");
        }
    }

    private bool IsCalled(int column, string name) =>
        headings[column].Equals(name, StringComparison.OrdinalIgnoreCase) || Headings.Split(headings[column]).Name == name;

    private int Take(string name, string flag) =>
        Take(column => IsCalled(column, name)) is >= 0 and var found
            ? found
            : throw reading.Error($"there is no column {Words.Quote(name)} for {flag}", $"It has {Words.List(headings)}.");

    private int Take(Func<int, bool> wanted)
    {
        int column = free.FirstOrDefault(wanted, -1);
        free.Remove(column);
        return column;
    }

    private void LeaveOut(Func<int, bool> unwanted)
    {
        int[] columns = [.. free.Where(unwanted)];
        leftOut.AddRange(columns.Select(column => headings[column] is "" ? $"column {column + 1}" : headings[column]));
        free.ExceptWith(columns);
    }
}
