using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Store.Sql;

/// <summary>Pieces of statements. Only numbers get into them, and users' text goes as a parameter.</summary>
internal static class SqlText
{
    /// <summary>The name that <see cref="WithChosen"/> gives the array of ids.</summary>
    public const string Chosen = "chosen";

    /// <summary>
    /// Gives a statement the array of the sensors' ids. It may take megabytes, and so is written only once.
    /// </summary>
    public static string WithChosen(IEnumerable<string> sensors, string select) =>
        $"WITH {IdsOf(sensors)} AS {Chosen} {select}";

    public static string IdsOf(IEnumerable<string> sensors) =>
        $"CAST('[{string.Join(',', sensors.Select(SensorNames.IdOf))}]', 'Array(UInt64)')";

    public static string Time(long time) => $"fromUnixTimestamp64Nano({time})";

    /// <summary>
    /// Writes a double by its bits, because ClickHouse may read a decimal number as the double next to it.
    /// </summary>
    public static string Exactly(double? number)
    {
        if (number is null)
        {
            return "NULL";
        }

        return $"reinterpretAsFloat64(toUInt64({BitConverter.DoubleToUInt64Bits(number.Value)}))";
    }

    public static string Indent(string sql) => "  " + sql.Replace("\n", "\n  ", StringComparison.Ordinal);

    public static string Subquery(string select) => $"(\n{Indent(select)}\n)";

    /// <summary>Makes a statement that has the glob as its parameter.</summary>
    /// <param name="statement">Gets the condition that the column matches the glob.</param>
    public static Statement Matching(Glob glob, string column, Func<string, string> statement)
    {
        if (glob.Pattern.Length > QueryLimits.GlobCharacters)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The pattern {Printable.Quote(glob.Pattern)} is longer than {QueryLimits.GlobCharacters} characters.",
                "Put * for a part of it."
            );
        }

        string escaped = glob.Pattern.Replace(@"\", @"\\").Replace("%", @"\%").Replace("_", @"\_");
        string like = escaped.Replace('*', '%').Replace('?', '_');
        string name = glob.IgnoresBackslashes ? $"replaceAll({column}, char(92), '')" : column;
        return new Statement(statement($"{name} LIKE {{like:String}}"), ("like", like));
    }
}
