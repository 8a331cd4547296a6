using Microsoft.Extensions.Logging;

namespace SciTS.Store;

internal static partial class LogMessages
{
    [LoggerMessage(201, LogLevel.Error, "ClickHouse takes no writes, so they wait in the spool. {Cause}")]
    public static partial void ClickHouseFails(this ILogger logger, string cause);

    [LoggerMessage(202, LogLevel.Information, "ClickHouse takes writes again.")]
    public static partial void ClickHouseRecovered(this ILogger logger);

    [LoggerMessage(203, LogLevel.Warning, "{Problem} {Remedy}")]
    public static partial void RetentionUnconfirmed(this ILogger logger, string problem, string remedy);

    [LoggerMessage(
        210,
        LogLevel.Warning,
        "The steps of held sensors were not summarised, which is tried again in a minute. {Cause}"
    )]
    public static partial void SummaryFailed(this ILogger logger, string cause);

    [LoggerMessage(204, LogLevel.Information, "The '{Tier}' tier is now kept {Retention}, and no longer {Before}.")]
    public static partial void RetentionChanged(this ILogger logger, string tier, string retention, string before);

    [LoggerMessage(
        205,
        LogLevel.Warning,
        "{Count} samples from {Oldest} to {Newest} were left out, among them some of the sensor with the id {Sensor}. "
            + "Only rollups are left of that time, which may hold them already. If they are new, remove that time "
            + "with 'scits delete', and send all of its samples again."
    )]
    public static partial void SamplesUnchecked(
        this ILogger logger,
        int count,
        string oldest,
        string newest,
        ulong sensor
    );
}
