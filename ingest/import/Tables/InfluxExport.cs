namespace SciTS.Ingest.Import.Tables;

/// <summary>
/// The columns of InfluxDB's CSV: that of "influx -format csv", and Flux's with or without annotations.
/// </summary>
internal static class InfluxExport
{
    /// <summary>Whether these headings say by themselves which columns are tags.</summary>
    public static bool DeclaresTags(string[] headings)
    {
        if (headings is ["name", "tags", "time", ..])
        {
            return true;
        }

        return headings.Contains("_time") && (headings.Contains("_measurement") || headings.Contains("_field"));
    }

    /// <returns>Whether the table is such an export.</returns>
    public static bool TakeColumns(TableColumn[] all, Preamble preamble)
    {
        string[] headings = Array.ConvertAll(all, column => column.Heading);
        if (headings is ["name", "tags", "time", ..])
        {
            Take(all[0], Role.Sensor);
            Take(all[1], Role.TagList);
            foreach (TableColumn column in all[3..])
            {
                Take(column, column.Heading == "value" ? Role.Value : Role.Named);
            }

            return true;
        }

        if (!DeclaresTags(headings))
        {
            return headings is ["name", "time", ..] && all[1].Shape == Shape.Count;
        }

        // Beside _value all other columns are tags. In a pivoted table, those of the group key are.
        string? groupLine = preamble.Lines.LastOrDefault(line => line.StartsWith("#group,", StringComparison.Ordinal));
        string[]? groupKey = groupLine?.Split(',');
        bool isPivoted = !headings.Contains("_value");
        foreach (TableColumn column in all)
        {
            bool isTag = column.Shape == Shape.Text;
            if (groupKey is not null)
            {
                isTag = groupKey.ElementAtOrDefault(column.Index) == "true";
            }

            Role role = column.Heading switch
            {
                "" or "result" or "table" or "_start" or "_stop" => Role.Reserved,
                "_time" => Role.Time,
                "_measurement" => Role.Sensor,
                "_field" => Role.Field,
                "_value" => Role.Value,
                _ when isPivoted && !isTag => Role.Named,
                _ => Role.Tag,
            };
            Take(column, role);
        }

        return true;
    }

    private static void Take(TableColumn column, Role role)
    {
        if (column.IsFree)
        {
            column.Role = role;
        }
    }
}
