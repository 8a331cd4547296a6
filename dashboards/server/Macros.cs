using System.Text.RegularExpressions;
using SciTS.Core;

namespace SciTS.Dashboards;

/// <summary>A time range and the width of a step, in milliseconds.</summary>
internal readonly record struct TimeRange(long From, long To, long Interval)
{
    public long StartOfStep(long time) => Timestamps.FloorDivide(time, Interval) * Interval;
}

/// <summary>
/// Turns a query into SQL as Grafana and its ClickHouse plugin do, for the macros and formats that our dashboards use.
/// </summary>
internal static partial class Macros
{
    private const long Second = 1000;
    private const long Minute = 60 * Second;
    private const long Hour = 60 * Minute;
    private const long Day = 24 * Hour;

    // Grafana's round steps, each with the width below which it is chosen.
    private static readonly (long Below, long Step)[] Steps =
    [
        (10, 1),
        (15, 10),
        (35, 20),
        (75, 50),
        (150, 100),
        (350, 200),
        (750, 500),
        (1500, Second),
        (3500, 2 * Second),
        (7500, 5 * Second),
        (12_500, 10 * Second),
        (17_500, 15 * Second),
        (25 * Second, 20 * Second),
        (45 * Second, 30 * Second),
        (90 * Second, Minute),
        (210 * Second, 2 * Minute),
        (450 * Second, 5 * Minute),
        (750 * Second, 10 * Minute),
        (1050 * Second, 15 * Minute),
        (25 * Minute, 20 * Minute),
        (45 * Minute, 30 * Minute),
        (90 * Minute, Hour),
        (150 * Minute, 2 * Hour),
        (270 * Minute, 3 * Hour),
        (9 * Hour, 6 * Hour),
        (Day, 12 * Hour),
        (7 * Day, Day),
        (21 * Day, 7 * Day),
        (42 * Day, 30 * Day),
        (long.MaxValue, 365 * Day),
    ];

    public static long IntervalOf(long from, long to, int points, long minimum) =>
        Math.Max(minimum, Array.Find(Steps, step => (to - from) / points < step.Below).Step);

    /// <summary>
    /// Puts the variables' values in, as Grafana does in the browser. An unknown name stays as it is.
    /// </summary>
    public static string Interpolate(string query, TimeRange range, IReadOnlyDictionary<string, string[]> variables) =>
        VariableUse().Replace(query, use => ValueOfVariable(use, range, variables));

    /// <summary>Expands the macros, as the plugin's server does afterwards. An alert's query gets only this.</summary>
    public static string Expand(string query, TimeRange range) =>
        MacroUse().Replace(query, use => ValueOfMacro(use, range));

    private static string ValueOfVariable(Match use, TimeRange range, IReadOnlyDictionary<string, string[]> variables)
    {
        string name = use.Groups["name"].Value;
        string format = use.Groups["format"].Value;
        if (name == "__interval_ms" && format == "")
        {
            return $"{range.Interval}";
        }

        if (!variables.TryGetValue(name, out string[]? values))
        {
            return use.Value;
        }

        if (format == "singlequote")
        {
            return string.Join(',', values.Select(value => $"'{value.Replace("'", @"\'", StringComparison.Ordinal)}'"));
        }

        if (format == "percentencode" && values.Length == 1)
        {
            return Uri.EscapeDataString(values[0]);
        }

        throw new NotSupportedException($"{use.Value} is not in a format that keeps a value from becoming SQL.");
    }

    private static string ValueOfMacro(Match use, TimeRange range)
    {
        string from = $"fromUnixTimestamp64Milli({range.From})";
        string to = $"fromUnixTimestamp64Milli({range.To})";
        string column = use.Groups["column"].Value;
        return use.Groups["name"].Value switch
        {
            "fromTime_ms" when column == "" => from,
            "toTime_ms" when column == "" => to,
            "timeFilter_ms" when column != "" => $"{column} >= {from} AND {column} <= {to}",
            _ => throw new NotSupportedException($"The macro {use.Value} is not known here."),
        };
    }

    [GeneratedRegex(@"\$(?<name>\w+)|\$\{(?<name>\w+)(:(?<format>[^}]+))?\}", RegexOptions.ExplicitCapture)]
    private static partial Regex VariableUse();

    [GeneratedRegex(@"\$__(?<name>\w+)(\((?<column>\w+)\))?", RegexOptions.ExplicitCapture)]
    private static partial Regex MacroUse();
}
