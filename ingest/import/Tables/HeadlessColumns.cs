namespace SciTS.Ingest.Import.Tables;

/// <summary>Gives roles to the columns of a table without a header, where only one reading makes sense.</summary>
internal static class HeadlessColumns
{
    public static void Take(Reading reading, TableColumn[] all, TimeColumns times)
    {
        TableColumn[] rest = Array.FindAll(all, column => column.IsFree && column.Cells.Any(cell => cell != ""));
        bool hasValues = all.Any(column => column.Role == Role.Value);
        switch (rest)
        {
            case []:
                return;
            case [var value] when !hasValues:
                value.Role = Role.Value;
                return;
            case [{ Shape: Shape.Text } sensor, { HoldsNumbers: true } value] when !hasValues:
                sensor.Role = Role.Sensor;
                value.Role = Role.Value;
                return;
        }

        IEnumerable<(int, string)> entries = rest.Select(column =>
            (column.Index, NamesRows(column, rest) ? "sensor" : Suggest(column, times))
        );
        throw reading.Error(
            $"it has no header, so nothing says what its {all.Length} columns hold",
            $"Pass {NamedColumns.Flag(reading.Options, entries)}, with names of your own. {NamedColumns.Help}"
        );
    }

    private static bool NamesRows(TableColumn column, TableColumn[] rest) =>
        rest is [{ Shape: Shape.Text } first, { HoldsNumbers: true }, ..]
        && column == first
        && first.Cells.Distinct().Count() > 1;

    // Nanoseconds stand beside whole Unix seconds, and are far larger than the usual reading.
    private static string Suggest(TableColumn column, TimeColumns times)
    {
        bool mayBeNanoseconds =
            times.Main is { HoldsWholeNumbers: true, First.Length: 10 }
            && column.HoldsWholeNumbers
            && column.Values().All(number => number is >= 0 and < 1_000_000_000)
            && column.Values().Any(number => number >= 100_000_000);
        return mayBeNanoseconds ? "nanos" : NamedColumns.SensorEntry(column);
    }
}
