using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Tables;

/// <summary>Applies the options that name columns, and writes the --columns option that messages suggest.</summary>
public static class ColumnOptions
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

    internal static void Apply(ReadContext context, TableColumn[] columns)
    {
        ImportOptions options = context.Options;
        string[] entries = Entries(options);
        bool keepsRest = options.Columns is null or [.., Rest];
        bool fits = entries.Length == columns.Length || (keepsRest && entries.Length < columns.Length);
        if (!fits)
        {
            throw context.Error(
                $"--columns lists {MessageText.Count(entries.Length, "column")}, but the table has {columns.Length}",
                $"List each of them, or end the list with {Rest} to keep the others as they are."
            );
        }

        for (int at = 0; at < entries.Length; at++)
        {
            if (entries[at] != "")
            {
                Apply(columns[at], entries[at]);
            }
        }

        RefuseRepeats(context, entries);
        foreach (TableColumn column in columns.Where(column => options.IgnoredColumns.Any(column.IsCalled)))
        {
            column.Role = Role.LeftOut;
        }

        Assign(context, columns, options.TimeColumn, "--time-column", Role.Time);
        Assign(context, columns, options.SensorColumn, "--sensor-column", Role.Sensor);
        foreach (string name in options.TagColumns)
        {
            Assign(context, columns, name, "--tag-column", Role.Tag);
        }
    }

    /// <summary>The --columns option with these entries changed, and the user's other entries kept.</summary>
    internal static string Flag(ImportOptions options, IEnumerable<(int Index, string Entry)> changes)
    {
        List<string> entries = [.. Entries(options)];
        foreach ((int index, string entry) in changes)
        {
            while (entries.Count <= index)
            {
                entries.Add("");
            }

            entries[index] = entry.Replace(",", "");
        }

        return $"--columns {MessageText.Argument($"{string.Join(',', entries)},{Rest}")}";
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

    private static void RefuseRepeats(ReadContext context, string[] entries)
    {
        foreach ((string word, int count) in entries.CountBy(entry => entry))
        {
            if (count > 1 && Roles.TryGetValue(word, out Role role) && role != Role.Time)
            {
                throw context.Error($"--columns has '{word}' twice", "Give each column of values a name of its own.");
            }
        }
    }

    private static void Assign(ReadContext context, TableColumn[] columns, string? name, string flag, Role role)
    {
        if (name is null)
        {
            return;
        }

        TableColumn? column = Array.Find(columns, one => (one.IsFree || one.Role == role) && one.IsCalled(name));
        if (column is null)
        {
            throw context.Error(
                $"there is no column {MessageText.Quote(name)} for {flag}",
                $"It has {TableColumn.Labels(columns)}."
            );
        }

        column.Role = role;
    }
}
