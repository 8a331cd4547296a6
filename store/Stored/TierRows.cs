using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Store.Folding;
using SciTS.Store.Sql;

namespace SciTS.Store.Stored;

/// <summary>A raw sample's number, as ClickHouse sends it.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
internal readonly record struct NumberRow(ulong Sensor, long Time, uint Ordinal, double Value, uint Status)
{
    public static string Select(string condition) =>
        $"SELECT sensor_id, time, ordinal, value, status FROM {Tier.Raw.Table} PREWHERE {condition} "
        + "ORDER BY sensor_id, time, ordinal";

    public Summary ToSummary() => Summary.Of(Time, Ordinal, Reading.LevelOf(Value, Status));
}

/// <summary>The statistics of a group of one sensor's rows in any tier, as ClickHouse sends them.</summary>
/// <param name="Time">That of the group's first row: in nanoseconds for raw samples, and in seconds for a rollup.</param>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
internal readonly record struct GroupRow(
    ulong Sensor,
    long Time,
    ulong Samples,
    ulong Uncounted,
    double Total,
    double Lowest,
    double Highest,
    double Variance,
    Mark First,
    Mark Last
)
{
    private const string NoMark = "(toInt64(0), toUInt32(0), 0.)";

    /// <summary>The number of its samples, whatever their status.</summary>
    public ulong Size => Samples + Uncounted;

    public Statistics Values =>
        new()
        {
            Samples = new Moments(Samples, Total, squares: Samples > 1 ? Variance * (Samples - 1) : 0),
            Min = Lowest,
            Max = Highest,
            First = First,
            Last = Last,
            HasValue = Samples > 0,
        };

    /// <summary>Leaves out what is not needed, because each aggregate slows both the planning and the scan.</summary>
    /// <param name="group">What tells one sensor's groups apart, or null for a single one.</param>
    public static string Select(Tier tier, string condition, string? group, Needs needs)
    {
        IReadOnlyDictionary<string, string> raw = Aggregates.RollupFromSamples;
        bool isRaw = tier == Tier.Raw;
        string counts = isRaw
            ? $"{raw["samples"]}, toUInt64(0), {raw["total"]}, {raw["lowest"]}, {raw["highest"]}"
            : "sum(samples), sum(uncounted), sum(total), min(lowest), max(highest)";
        string variance = isRaw ? "varSampStable(value)" : "varSampStableMerge(spread)";
        string ends = isRaw ? $"{raw["first_sample"]}, {raw["last_sample"]}" : "min(first_sample), max(last_sample)";

        // Once ClickHouse has compiled it, the minimum of times takes 1969 for later than 1970.
        string time = isRaw ? "min(toUnixTimestamp64Nano(time))" : "min(toUnixTimestamp64Second(time))";
        return $"SELECT sensor_id, {time}, {counts}, {(needs.HasFlag(Needs.Spread) ? variance : "0.")}, "
            + $"{(needs.HasFlag(Needs.Ends) ? ends : $"{NoMark}, {NoMark}")} FROM {tier.Table} "
            + $"PREWHERE {condition}{(isRaw ? $" AND {Aggregates.IsGoodAndFinite}" : "")} "
            + $"GROUP BY sensor_id{(group is null ? "" : $", {group}")}";
    }

    // The first row of a rollup begins earlier than nanoseconds can say.
    public long StartIn(Tier tier) =>
        tier == Tier.Raw ? Time : long.CreateSaturating((Int128)Time * Timestamps.NanosecondsPerSecond);
}

/// <summary>A row of a steps table, as ClickHouse sends it.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
internal readonly record struct StepsRow(
    ulong Sensor,
    long Second,
    ulong Size,
    long FirstAt,
    long LastAt,
    double LastValue,
    double Known,
    double Area,
    double Squares
)
{
    public static string Select(Tier tier, string condition) =>
        "SELECT sensor_id, time, samples, first_at, last_at, last_value, known, area, squares "
        + $"FROM {tier.StepsTable} PREWHERE {condition}";
}
