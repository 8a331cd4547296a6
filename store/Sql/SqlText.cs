using SciTS.Core.Recording;

namespace SciTS.Store.Sql;

/// <summary>Pieces of statements. Only numbers get into them, and users' text goes as a parameter.</summary>
internal static class SqlText
{
    /// <summary>The name that a statement with chosen sensors gives the array of ids.</summary>
    public const string Chosen = "chosen";

    /// <summary>
    /// Gives a statement the array of the sensors' ids. It may take megabytes, and so is written only once.
    /// </summary>
    public static string WithChosen(IEnumerable<string> sensors, string select) =>
        WithChosen(sensors.Select(SensorNames.IdOf), select);

    /// <inheritdoc cref="WithChosen(IEnumerable{string}, string)"/>
    public static string WithChosen(IEnumerable<ulong> sensors, string select) =>
        $"WITH {IdsOf(sensors)} AS {Chosen} {select}";

    public static string IdsOf(IEnumerable<string> sensors) => IdsOf(sensors.Select(SensorNames.IdOf));

    /// <summary>ClickHouse reads one text faster than a list.</summary>
    public static string IdsOf(IEnumerable<ulong> sensors) => $"CAST('[{string.Join(',', sensors)}]', 'Array(UInt64)')";

    public static string Time(long time) => $"fromUnixTimestamp64Nano({time})";

    public static string Indent(string sql) => "  " + sql.Replace("\n", "\n  ", StringComparison.Ordinal);

    public static string Subquery(string select) => $"(\n{Indent(select)}\n)";
}
