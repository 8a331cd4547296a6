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

    public static string Ids(IEnumerable<string> names) => string.Join(',', names.Select(SensorNames.IdOf));

    public static string IsSensorOf(IEnumerable<string> names) => $"sensor_id IN ({Ids(names)})";

    public static string Time(long time) => $"fromUnixTimestamp64Nano({time})";

    /// <summary>In the type of the tier's own column, which keeps its index usable.</summary>
    public static string Time(long time, Tier tier) =>
        tier == Tier.Raw ? Time(time) : $"fromUnixTimestamp64Second({time / Timestamps.NanosecondsPerSecond})";
}
