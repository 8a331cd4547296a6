using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Queries;

/// <summary>Pieces of statements. Only numbers get into them.</summary>
internal static class Sql
{
    /// <summary>
    /// The last column of a statement whose rows are streamed. When ClickHouse fails after its first rows, the driver
    /// reads the error's text as more rows before it throws. No text has this byte.
    /// </summary>
    public const byte RowMark = 0;

    /// <summary>
    /// Gives a statement the array <c>chosen</c> of the sensors' ids. They may be megabytes, and so are written only
    /// once.
    /// </summary>
    public static string WithChosen(IEnumerable<string> sensors, string select)
    {
        var sql = new StringBuilder("WITH CAST('[");
        foreach ((int at, string sensor) in sensors.Index())
        {
            sql.Append(at == 0 ? "" : ",").Append(SensorNames.IdOf(sensor));
        }

        return sql.Append("]', 'Array(UInt64)') AS chosen ").Append(select).ToString();
    }

    public static string Time(long time) => $"fromUnixTimestamp64Nano({time})";

    /// <summary>
    /// Compares the tier's time with a constant of the column's own type, which keeps its index usable. Such a constant
    /// reaches a shard as text, which ClickHouse cannot read for the first and the last second that there are.
    /// </summary>
    public static string TimeIs(string relation, long time, Tier tier)
    {
        if (tier != Tier.Raw)
        {
            return $"time {relation} fromUnixTimestamp64Second({time / Timestamps.NanosecondsPerSecond})";
        }

        if (Math.Abs(time / Timestamps.NanosecondsPerSecond) < long.MaxValue / Timestamps.NanosecondsPerSecond)
        {
            return $"time {relation} {Time(time)}";
        }

        return $"toUnixTimestamp64Nano(time) {relation} {time}";
    }
}
