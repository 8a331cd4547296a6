using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Queries;

/// <summary>Pieces of statements. Only numbers get into them.</summary>
internal static class Sql
{
    /// <summary>
    /// The last column of a statement whose rows are streamed. When ClickHouse fails after its first rows, the driver reads the
    /// error's text as more rows before it throws. No text has this byte.
    /// </summary>
    public const byte RowMark = 0;

    /// <summary>Gives a statement the array <c>chosen</c> of the sensors' ids. They may be megabytes, and so are written only once.</summary>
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

    /// <summary>In the type of the tier's own column, which keeps its index usable.</summary>
    public static string Time(long time, Tier tier) =>
        tier == Tier.Raw ? Time(time) : $"fromUnixTimestamp64Second({time / Timestamps.NanosecondsPerSecond})";
}
