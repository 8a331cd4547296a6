namespace SciTS.Ingest.Import.Tables;

/// <summary>Gives columns the roles that the user's flags name, and writes --columns for a message's advice.</summary>
public static class NamedColumns
{
    private const string Rest = "...";
    private const string TagPrefix = "tag:";

    private static readonly OrderedDictionary<string, Role> Roles = new()
    {
        ["time"] = Role.Time,
        ["date"] = Role.Time,
        ["zone"] = Role.Zone,
        ["year"] = Role.Year,
        ["month"] = Role.Month,
        ["day"] = Role.Day,
        ["doy"] = Role.DayOfYear,
        ["hour"] = Role.Hour,
        ["minute"] = Role.Minute,
        ["second"] = Role.Second,
        ["hhmm"] = Role.HourAndMinute,
        ["millis"] = Role.Milliseconds,
        ["micros"] = Role.Microseconds,
        ["nanos"] = Role.Nanoseconds,
        ["sensor"] = Role.Sensor,
        ["value"] = Role.Value,
        ["status"] = Role.Status,
        ["unit"] = Role.Unit,
    };

    public static IEnumerable<string> RoleWords => Roles.Keys;

    /// <summary>A sentence for messages.</summary>
    internal static string Help =>
        $"An entry of --columns is a sensor's name, a dash to leave the column out, or {string.Join(", ", RoleWords)}.";

    /// <summary>How many columns the user has listed.</summary>
    internal static int Count(ImportOptions options) => Entries(options).Length;

    internal static void Apply(Reading reading, TableColumn[] columns)
    {
        ImportOptions options = reading.Options;
        string[] entries = Entries(options);
        bool fits = options.Columns is null or [.., Rest]
            ? entries.Length <= columns.Length
            : entries.Length == columns.Length;
        if (!fits)
        {
            throw reading.Error(
                $"--columns lists {Words.Count(entries.Length, "column")}, but the table has {columns.Length}",
                $"List each of them, or end the list with {Rest} to keep the others as they are."
            );
        }

        foreach ((TableColumn column, string entry) in columns.Zip(entries).Where(pair => pair.Second != ""))
        {
            Apply(column, entry);
        }

        RefuseRepeats(reading, entries);
        foreach (TableColumn column in columns.Where(column => options.IgnoredColumns.Any(column.IsCalled)))
        {
            column.Role = Role.LeftOut;
        }

        Assign(reading, columns, options.TimeColumn, "--time-column", Role.Time);
        Assign(reading, columns, options.SensorColumn, "--sensor-column", Role.Sensor);
        foreach (string name in options.TagColumns)
        {
            Assign(reading, columns, name, "--tag-column", Role.Tag);
        }
    }

    /// <summary>The flag with these entries changed, and the user's others kept.</summary>
    internal static string Flag(ImportOptions options, IEnumerable<(int Index, string Entry)> changes)
    {
        List<string> entries = [.. Entries(options)];
        foreach ((int index, string entry) in changes)
        {
            entries.AddRange(Enumerable.Repeat("", Math.Max(0, index + 1 - entries.Count)));
            entries[index] = entry.Replace(",", "");
        }

        return $"--columns {Words.Argument($"{string.Join(',', entries)},{Rest}")}";
    }

    internal static string Flag(ImportOptions options, int index, string entry) => Flag(options, [(index, entry)]);

    /// <summary>An entry that makes the column a sensor.</summary>
    internal static string SensorEntry(TableColumn column)
    {
        if (column.Heading == "" || Roles.ContainsKey(column.Heading))
        {
            return $"column{column.Index + 1}";
        }

        return column.Heading;
    }

    private static string[] Entries(ImportOptions options)
    {
        if (options.Columns is [.., Rest])
        {
            return [.. options.Columns.SkipLast(1)];
        }

        return [.. options.Columns ?? []];
    }

    private static void Apply(TableColumn column, string entry)
    {
        if (entry == "-")
        {
            column.Role = Role.LeftOut;
        }
        else if (Roles.TryGetValue(entry, out Role role))
        {
            column.Role = role;
        }
        else if (entry.StartsWith(TagPrefix, StringComparison.Ordinal) && entry.Length > TagPrefix.Length)
        {
            column.Role = Role.Tag;
            column.Rename(entry[TagPrefix.Length..]);
        }
        else
        {
            column.Role = Role.Named;
            column.Rename(entry);
        }
    }

    private static void RefuseRepeats(Reading reading, string[] entries)
    {
        foreach ((string word, int count) in entries.CountBy(entry => entry))
        {
            if (count > 1 && Roles.TryGetValue(word, out Role role) && role != Role.Time)
            {
                throw reading.Error($"--columns has '{word}' twice", "Give each column of values a name of its own.");
            }
        }
    }

    private static void Assign(Reading reading, TableColumn[] columns, string? name, string flag, Role role)
    {
        if (name is null)
        {
            return;
        }

        TableColumn column = Array.Find(columns, one => (one.IsFree || one.Role == role) && one.IsCalled(name))
            ?? throw reading.Error(
                $"there is no column {Words.Quote(name)} for {flag}",
                $"It has {Words.Labels(columns)}."
            );
        column.Role = role;
    }
}
