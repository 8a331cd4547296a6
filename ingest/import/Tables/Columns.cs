using SciTS.Ingest.Import.Formats;

namespace SciTS.Ingest.Import.Tables;

/// <summary>A column of values.</summary>
/// <param name="Name">Empty where other columns alone name the sensor.</param>
internal sealed record ValueColumn(TableColumn Column, string Name, string? Unit)
{
    public int Index { get; } = Column.Index;
}

/// <summary>Settles which column holds what, in a text table or a Parquet file.</summary>
internal sealed class Columns
{
    private readonly Reading reading;

    /// <param name="all">Those that the format gives a meaning of its own have their role already.</param>
    public Columns(Reading reading, TableColumn[] all, Preamble preamble)
    {
        this.reading = reading;
        All = all;
        NamedColumns.Apply(reading, all);
        IsInfluxExport = InfluxExport.TakeColumns(all, preamble);
        Times = new TimeColumns(reading, all);
        Array.ForEach(all, DoubtHint);
        if (all.All(column => column.Heading == ""))
        {
            HeadlessColumns.Take(reading, all, Times);
        }

        TakeSensor();
        LeaveOutRowNumbers();
        bool isLong = TakeValue();
        TagCheck = new TagCheck(reading, all, Times, IsInfluxExport);
        if (isLong && !IsInfluxExport)
        {
            LeaveOutTheRest();
        }

        Sensor = Of(Role.Sensor);
        Status = Of(Role.Status);
        Unit = Of(Role.Unit);
        Values = NameValues();
        Unnamed = Array.FindAll(all, column => column is { IsFree: true, Heading: "" });
        reading.Layout = Sensor is null ? "wide" : "long";
        NoteRoles();
    }

    public TableColumn[] All { get; }

    public TimeColumns Times { get; }

    public TagCheck TagCheck { get; }

    public TableColumn? Sensor { get; }

    public TableColumn? Status { get; }

    public TableColumn? Unit { get; }

    public ValueColumn[] Values { get; }

    /// <summary>Those that must stay empty.</summary>
    public TableColumn[] Unnamed { get; }

    /// <summary>Whether the sensors get the names that line protocol gives.</summary>
    public bool IsInfluxExport { get; }

    private IEnumerable<TableColumn> Free => All.Where(column => column.IsFree);

    private TableColumn? Of(Role role) => Array.Find(All, column => column.Role == role);

    private void Take(Role role, Func<TableColumn, bool> fits) => (Of(role) ?? Free.FirstOrDefault(fits))?.Role = role;

    // A heading alone never settles a role against what the column holds.
    private static void DoubtHint(TableColumn column)
    {
        bool holdsValues = column.Hint switch
        {
            Role.Time => true,
            Role.Sensor or Role.Status => column.HoldsFractions,
            Role.Unit or Role.Remark => column.HoldsNumbers,
            _ => false,
        };
        if (column.IsFree && holdsValues)
        {
            column.Hint = Role.Other;
        }
    }

    private static bool IsPlain(TableColumn column) => column.Hint == Role.Other && column.Heading != "";

    private static bool MayNameSensors(TableColumn column) =>
        IsPlain(column)
        && (
            column.Shape == Shape.Text
            || (column.Key.EndsWith("id", StringComparison.Ordinal) && !column.HoldsFractions)
        );

    // A column of numbers called "signal" or "channel" is a sensor itself, unless another column is called "value".
    private void TakeSensor()
    {
        bool hasValue = Free.Any(column => column.Hint == Role.Value);
        if (Times.Pairs.Count == 0)
        {
            Take(Role.Sensor, column => column.Hint == Role.Sensor && (column.Shape == Shape.Text || hasValue));
        }
    }

    // Pandas and R write their row numbers under no heading.
    private void LeaveOutRowNumbers()
    {
        foreach (TableColumn column in Free.Where(column => column.HoldsWholeNumbers))
        {
            if (column is { Index: 0, Heading: "" or "#" } or { Heading: "Unnamed: 0" or "__index_level_0__" })
            {
                column.Role = Role.LeftOut;
            }
        }
    }

    /// <returns>Whether the headings show one column of values, which the others only describe.</returns>
    private bool TakeValue()
    {
        bool hasSensor = Of(Role.Sensor) is not null;
        bool isLong =
            Of(Role.Value) is null
            && Times.Pairs.Count == 0
            && Free.Count(column => column.Hint == Role.Value) == 1
            && (hasSensor || Free.Any(MayNameSensors) || !Free.Any(IsPlain));
        if (!isLong)
        {
            return false;
        }

        Take(Role.Value, column => column.Hint == Role.Value);
        Take(Role.Status, column => column.Hint == Role.Status);
        Take(Role.Unit, column => column.Hint == Role.Unit);
        if (!hasSensor && reading.Options.Sensor is null && Free.FirstOrDefault(MayNameSensors) is { } other)
        {
            throw reading.Error(
                $"the column {other.Label} may name each row's sensor",
                $"If it does, pass --sensor-column {Words.Argument(other.Heading)}. "
                    + "If not, --ignore it, or name the only sensor with --sensor."
            );
        }

        return true;
    }

    private void LeaveOutTheRest()
    {
        TableColumn[] rest = [.. Free.Where(column => column.Heading != "")];
        foreach (TableColumn column in rest)
        {
            column.Role = Role.LeftOut;
        }

        TableColumn[] numbers = Array.FindAll(rest, column => column.HoldsNumbers);
        if (numbers.Length > 0)
        {
            string flag = NamedColumns.Flag(
                reading.Options,
                numbers.Select(one => (one.Index, NamedColumns.SensorEntry(one)))
            );
            reading.Note($"the numbers in {Words.Labels(numbers)} are not stored; to store them too, pass {flag}");
        }
    }

    private ValueColumn[] NameValues()
    {
        ValueColumn[] split =
        [
            .. All.Where(column => column.Role is Role.Value or Role.Named || (column.IsFree && column.Heading != ""))
                .Select(NameValue),
        ];
        if (split.Length == 0)
        {
            throw reading.Error(
                $"none of the columns {Words.Labels(All)} holds values",
                "A table needs times, and values beside them. If the header lacks their names, add them with "
                    + $"{NamedColumns.Flag(reading.Options, All.Length, $"column{All.Length + 1}")}."
            );
        }

        // "T [K]" and "T [°C]" keep their units in their names.
        ILookup<string, ValueColumn> byName = split.ToLookup(value => value.Name);
        ValueColumn[] values = Array.ConvertAll(split, value =>
            byName[value.Name].Count() > 1 ? value with { Name = value.Column.Heading } : value
        );
        ValueColumn[] repeats = [.. values.GroupBy(value => value.Name).SelectMany(same => same.Skip(1))];
        if (repeats.Length > 0)
        {
            string flag = NamedColumns.Flag(
                reading.Options,
                repeats.Select(one => (one.Index, $"{one.Index + 1}_{one.Name}"))
            );
            throw reading.Error(
                $"two columns are called {Words.Quote(repeats[0].Name)}",
                $"To number the later ones, pass {flag}. Or write names of your own there."
            );
        }

        return values;
    }

    private ValueColumn NameValue(TableColumn column)
    {
        (string name, string? unit) = Headings.Split(column.Heading);
        if (column.Role == Role.Value)
        {
            name = Sensor is null && Of(Role.Field) is null ? NameOfOnlySensor() : "";
        }

        return new ValueColumn(column, name, unit ?? column.Unit ?? Headings.UnitAfterComma(column.Heading));
    }

    private string NameOfOnlySensor()
    {
        if (reading.Options.Sensor is { } given)
        {
            return given;
        }

        if (reading.File.Stem is not { Length: > 0 } stem)
        {
            throw reading.Error("nothing names its sensor", "Name it with --sensor.");
        }

        reading.Note(
            $"nothing names the sensor, so it is called {Words.Quote(stem)} after the file; --sensor gives another name"
        );
        return stem;
    }

    private void NoteRoles()
    {
        List<string> found = [];
        void Add(string what, params Role[] roles)
        {
            if (Array.FindAll(All, column => roles.Contains(column.Role)) is { Length: > 0 } columns)
            {
                found.Add($"{what} in {Words.Labels(columns)}");
            }
        }

        Add(
            Times.Pairs.Count > 0 ? "each value's own times" : "times",
            [Role.ChannelTime, .. Times.Parts.Select(part => part.Role)]
        );
        Add("sensors", Role.Sensor, Role.Field);
        Add("tags", Role.Tag, Role.TagList);
        found.Add(Values is [var only] ? $"values in {only.Column.Label}" : $"values in {Values.Length:N0} columns");
        Add("status", Role.Status);
        Add("units", Role.Unit);
        reading.Note(string.Join("; ", found));
        string[] leftOut = [.. All.Where(column => column.Role == Role.LeftOut).Select(column => column.Label)];
        if (leftOut.Length > 0)
        {
            reading.Note($"columns left out: {string.Join(", ", leftOut)}");
        }
    }
}
