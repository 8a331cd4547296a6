using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Tables;

/// <summary>
/// Assigns roles in a table without a header, if there is only one sensible way. Otherwise it asks for --columns.
/// </summary>
internal static class HeadlessColumns
{
    public static void Take(ReadContext context, TableColumn[] all, TimeColumns times)
    {
        TableColumn[] rest = Array.FindAll(all, column => column.IsFree && column.Cells.Any(cell => cell != ""));
        bool hasValues = all.Any(column => column.Role == Role.Value);
        if (rest.Length == 0)
        {
            return;
        }

        if (!hasValues && rest.Length == 1)
        {
            rest[0].Role = Role.Value;
            return;
        }

        bool beginsWithNameAndNumber = rest.Length >= 2 && rest[0].Shape == Shape.Text && rest[1].HoldsNumbers;
        if (!hasValues && beginsWithNameAndNumber && rest.Length == 2)
        {
            rest[0].Role = Role.Sensor;
            rest[1].Role = Role.Value;
            return;
        }

        (int Index, string Entry)[] entries = Array.ConvertAll(rest, column => (column.Index, Suggest(column, times)));
        if (beginsWithNameAndNumber && rest[0].Cells.Distinct().Count() > 1)
        {
            entries[0].Entry = "sensor";
        }

        throw context.Error(
            $"it has no header, so nothing says what its {all.Length} columns hold",
            $"Pass {ColumnOptions.Flag(context.Options, entries)}, with names of your own. {ColumnOptions.Help}"
        );
    }

    // Beside whole Unix seconds, a column of large whole numbers below 10^9 probably holds the nanoseconds.
    private static string Suggest(TableColumn column, TimeColumns times)
    {
        bool timesAreUnixSeconds = times.Main.HoldsWholeNumbers && times.Main.First.Length == 10;
        bool mayBeNanoseconds =
            timesAreUnixSeconds
            && column.HoldsWholeNumbers
            && column.Values().All(number => number is >= 0 and < 1_000_000_000)
            && column.Values().Any(number => number >= 100_000_000);
        return mayBeNanoseconds ? "nanos" : ColumnOptions.SensorEntry(column);
    }
}
