using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Tables;

/// <summary>A column of values.</summary>
/// <param name="Name">Empty where other columns alone name the sensor.</param>
internal sealed record ValueColumn(TableColumn Column, string Name, string? Unit)
{
    public int Index { get; } = Column.Index;
}

/// <summary>Decides the role of each column of a text table or a Parquet file.</summary>
internal sealed class TableSchema
{
    private readonly ReadContext context;

    /// <param name="all">
    /// Every column. Those with a special meaning in the file's format already have their role.
    /// </param>
    public TableSchema(ReadContext context, TableColumn[] all, Preamble preamble)
    {
        this.context = context;
        All = all;
        ColumnOptions.Apply(context, all);
        IsInfluxExport = InfluxExport.TakeColumns(all, preamble);
        Times = new TimeColumns(context, all);
        Array.ForEach(all, DropContradictedHint);
        if (all.All(column => column.Heading == ""))
        {
            HeadlessColumns.Take(context, all, Times);
        }

        TakeSensor();
        LeaveOutRowNumbers();
        bool isLong = TakeValue();
        TagCheck = new TagCheck(context, all, Times, IsInfluxExport);
        if (isLong && !IsInfluxExport)
        {
            LeaveOutTheRest();
        }

        Sensor = Find(Role.Sensor);
        Status = Find(Role.Status);
        Unit = Find(Role.Unit);
        Values = NameValues();
        Unnamed = Array.FindAll(all, column => column is { IsFree: true, Heading: "" });
        NoteRoles();
    }

    public TableColumn[] All { get; }

    public TimeColumns Times { get; }

    public TagCheck TagCheck { get; }

    public TableColumn? Sensor { get; }

    public TableColumn? Status { get; }

    public TableColumn? Unit { get; }

    public ValueColumn[] Values { get; }

    /// <summary>The columns without a heading. Their cells must be empty.</summary>
    public TableColumn[] Unnamed { get; }

    /// <summary>Whether the sensors get the names that line protocol gives.</summary>
    public bool IsInfluxExport { get; }

    private IEnumerable<TableColumn> Free => All.Where(column => column.IsFree);

    private TableColumn? Find(Role role) => Array.Find(All, column => column.Role == role);

    private void Take(Role role, Func<TableColumn, bool> fits)
    {
        if (Find(role) is null)
        {
            Free.FirstOrDefault(fits)?.Role = role;
        }
    }

    // A heading's hint is dropped if the cells contradict it. So "Ts" or "Tz" with readings in it is a sensor.
    private static void DropContradictedHint(TableColumn column)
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

    private static bool MayNameSensors(TableColumn column)
    {
        if (!IsPlain(column))
        {
            return false;
        }

        if (column.Shape == Shape.Text)
        {
            return true;
        }

        return column.Key.EndsWith("id", StringComparison.Ordinal) && !column.HoldsFractions;
    }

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
            bool isUnnamedFirst = column.Index == 0 && column.Heading is "" or "#";
            if (isUnnamedFirst || column.Heading is "Unnamed: 0" or "__index_level_0__")
            {
                column.Role = Role.LeftOut;
            }
        }
    }

    /// <returns>Whether the headings show one column of values, which the others only describe.</returns>
    private bool TakeValue()
    {
        bool hasOneValueHeading = Free.Count(column => column.Hint == Role.Value) == 1;
        if (!hasOneValueHeading || Find(Role.Value) is not null || Times.Pairs.Count > 0)
        {
            return false;
        }

        // Beside other sensors' columns, and with nothing to name each row's sensor, "value" is just one more sensor.
        bool hasSensor = Find(Role.Sensor) is not null;
        if (!hasSensor && !Free.Any(MayNameSensors) && Free.Any(IsPlain))
        {
            return false;
        }

        Take(Role.Value, column => column.Hint == Role.Value);
        Take(Role.Status, column => column.Hint == Role.Status);
        Take(Role.Unit, column => column.Hint == Role.Unit);
        if (!hasSensor && context.Options.Sensor is null && Free.FirstOrDefault(MayNameSensors) is { } other)
        {
            throw context.Error(
                $"the column {other.Label} may name each row's sensor",
                $"If it does, pass --sensor-column {MessageText.Argument(other.Heading)}. "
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
            string flag = ColumnOptions.Flag(
                context.Options,
                numbers.Select(one => (one.Index, ColumnOptions.SensorEntry(one)))
            );
            context.Note(
                $"the numbers in {TableColumn.Labels(numbers)} are not stored; to store them too, pass {flag}"
            );
        }
    }

    private ValueColumn[] NameValues()
    {
        ValueColumn[] values = [.. All.Where(HoldsValues).Select(NameValue)];
        if (values.Length == 0)
        {
            throw context.Error(
                $"none of the columns {TableColumn.Labels(All)} holds values",
                "A table needs times, and values beside them. If the header lacks their names, add them with "
                    + $"{ColumnOptions.Flag(context.Options, All.Length, $"column{All.Length + 1}")}."
            );
        }

        // "T [K]" and "T [°C]" keep their units in their names.
        ILookup<string, ValueColumn> byName = values.ToLookup(value => value.Name);
        for (int at = 0; at < values.Length; at++)
        {
            if (byName[values[at].Name].Count() > 1)
            {
                values[at] = values[at] with { Name = values[at].Column.Heading };
            }
        }

        ValueColumn[] repeats = [.. values.GroupBy(value => value.Name).SelectMany(same => same.Skip(1))];
        if (repeats.Length > 0)
        {
            string flag = ColumnOptions.Flag(
                context.Options,
                repeats.Select(one => (one.Index, $"{one.Index + 1}_{one.Name}"))
            );
            throw context.Error(
                $"two columns are called {MessageText.Quote(repeats[0].Name)}",
                $"To number the later ones, pass {flag}. Or write names of your own there."
            );
        }

        return values;
    }

    private static bool HoldsValues(TableColumn column) =>
        column.Role is Role.Value or Role.Named || (column.IsFree && column.Heading != "");

    private ValueColumn NameValue(TableColumn column)
    {
        (string name, string? unit) = Headings.Split(column.Heading);
        if (column.Role == Role.Value)
        {
            bool rowsNameSensors = Sensor is not null || Find(Role.Field) is not null;
            name = rowsNameSensors ? "" : NameOfOnlySensor();
        }

        return new ValueColumn(column, name, unit ?? column.Unit ?? Headings.UnitAfterComma(column.Heading));
    }

    private string NameOfOnlySensor()
    {
        if (context.Options.Sensor is { } given)
        {
            return given;
        }

        string? stem = context.File.Stem;
        if (string.IsNullOrEmpty(stem))
        {
            throw context.Error("nothing names its sensor", "Name it with --sensor.");
        }

        context.Note(
            $"nothing names the sensor, so it is called {MessageText.Quote(stem)} after the file; "
                + "--sensor gives another name"
        );
        return stem;
    }

    private void NoteRoles()
    {
        List<string> found = [];
        void Add(string what, params Role[] roles)
        {
            TableColumn[] columns = Array.FindAll(All, column => roles.Contains(column.Role));
            if (columns.Length > 0)
            {
                found.Add($"{what} in {TableColumn.Labels(columns)}");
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
        context.Note(string.Join("; ", found));
        string[] leftOut = [.. All.Where(column => column.Role == Role.LeftOut).Select(column => column.Label)];
        if (leftOut.Length > 0)
        {
            context.Note($"columns left out: {string.Join(", ", leftOut)}");
        }
    }
}
