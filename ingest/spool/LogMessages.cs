using Microsoft.Extensions.Logging;

namespace SciTS.Ingest.Spool;

internal static partial class LogMessages
{
    [LoggerMessage(
        101,
        LogLevel.Warning,
        "The spool ended in {Bytes} bytes of a write that was cut off before it could be acknowledged. "
            + "They are kept in {File}."
    )]
    public static partial void TornTailKept(this ILogger logger, long bytes, string file);

    [LoggerMessage(
        102,
        LogLevel.Warning,
        "The spool ended in {Bytes} bytes of a write that was cut off before it could be acknowledged."
    )]
    public static partial void TornTailDropped(this ILogger logger, long bytes);

    [LoggerMessage(
        103,
        LogLevel.Warning,
        "{File} is damaged. No sample is lost, "
            + "but earlier requests and imports will not be recognised if they are repeated."
    )]
    public static partial void RegistryDamaged(this ILogger logger, string file);

    [LoggerMessage(
        104,
        LogLevel.Warning,
        "This is another database than before. What was sent to the other is not in it, "
            + "and can now be imported or sent again."
    )]
    public static partial void DatabaseChanged(this ILogger logger);

    [LoggerMessage(105, LogLevel.Critical, "LOSS: {Cause}.")]
    public static partial void ShardLost(this ILogger logger, string cause);

    [LoggerMessage(106, LogLevel.Critical, "LOSS from {Start} to {End}: {Cause}. Check the disk of {Folder}.")]
    public static partial void RecordsDamaged(
        this ILogger logger,
        string start,
        string end,
        string cause,
        string folder
    );

    [LoggerMessage(107, LogLevel.Critical, "LOSS in {Folder}: {Cause}")]
    public static partial void RowsRefused(this ILogger logger, string folder, string cause);
}
