using System.Globalization;
using System.Text.RegularExpressions;

namespace SciTS.Dashboards;

/// <summary>A time range and the width of a step, in milliseconds.</summary>
internal readonly record struct TimeRange(long From, long To, long Interval);

/// <summary>
/// Turns a query into SQL as Grafana and its ClickHouse plugin do, for the macros and formats that our dashboards use.
/// </summary>
internal static partial class Macros
{
    private const long Second = 1000,
        Minute = 60 * Second,
        Hour = 60 * Minute,
        Day = 24 * Hour;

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

    public static long IntervalOf(long from, long to, int points, long least) =>
        Math.Max(least, Array.Find(Steps, step => (to - from) / points < step.Below).Step);

    /// <summary>What the browser does: variables. An unknown name stays as it is.</summary>
    public static string Interpolate(string query, TimeRange range, IReadOnlyDictionary<string, string[]> variables) =>
        VariableUse()
            .Replace(query, use => (use.Groups["name"].Value, use.Groups["format"].Value) switch
                {
                    ("__interval_ms", "") => $"{range.Interval}",
                    var (name, _) when !variables.ContainsKey(name) => use.Value,
                    (var name, "singlequote") => string.Join(
                        ',',
                        variables[name].Select(value => $"'{value.Replace("'", @"\'", StringComparison.Ordinal)}'")
                    ),
                    (var name, "percentencode") when variables[name] is [var value] => Uri.EscapeDataString(value),
                    _ => throw new NotSupportedException(
                        $"{use.Value} is not in a format that keeps a value from becoming SQL."
                    ),
                });

    /// <summary>What the plugin's server does afterwards. It is all that an alert's query gets.</summary>
    public static string Expand(string query, TimeRange range)
    {
        static string Time(long milliseconds) =>
            string.Create(CultureInfo.InvariantCulture, $"fromUnixTimestamp64Milli({milliseconds})");

        return MacroUse()
            .Replace(query, use => (use.Groups["name"].Value, use.Groups["column"].Value) switch
                {
                    ("fromTime_ms", "") => Time(range.From),
                    ("toTime_ms", "") => Time(range.To),
                    ("timeFilter_ms", { Length: > 0 } column) =>
                        $"{column} >= {Time(range.From)} AND {column} <= {Time(range.To)}",
                    _ => throw new NotSupportedException($"The macro {use.Value} is not known here."),
                });
    }

    [GeneratedRegex(@"\$(?<name>\w+)|\$\{(?<name>\w+)(:(?<format>[^}]+))?\}", RegexOptions.ExplicitCapture)]
    private static partial Regex VariableUse();

    [GeneratedRegex(@"\$__(?<name>\w+)(\((?<column>\w+)\))?", RegexOptions.ExplicitCapture)]
    private static partial Regex MacroUse();
}
