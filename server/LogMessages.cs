using System.Net;
using Microsoft.Extensions.Logging;

namespace SciTS.Server;

internal static partial class LogMessages
{
    [LoggerMessage(
        301,
        LogLevel.Information,
        "Ready at {Url}, with {Settings}, {ClickHouse} and its data in {DataFolder}"
    )]
    public static partial void Ready(
        this ILogger logger,
        string url,
        string settings,
        string clickHouse,
        string dataFolder
    );

    [LoggerMessage(302, LogLevel.Information, "Stopped.")]
    public static partial void Stopped(this ILogger logger);

    [LoggerMessage(303, LogLevel.Warning, "{Samples} samples stay in the spool, and are sent at the next start.")]
    public static partial void SamplesStayInSpool(this ILogger logger, long samples);

    [LoggerMessage(304, LogLevel.Warning, "{What} was not recorded; the next start tries again. {Problem}")]
    public static partial void StartupWriteRefused(this ILogger logger, string what, string problem);

    [LoggerMessage(305, LogLevel.Warning, "Starting the embedded engine again. Its log ends:\n{LogTail}")]
    public static partial void RestartingEngine(this ILogger logger, string logTail);

    [LoggerMessage(306, LogLevel.Error, "{Problem}\nIt is tried again.")]
    public static partial void EngineDoesNotStart(this ILogger logger, string problem);

    [LoggerMessage(307, LogLevel.Information, "{File} was read again.")]
    public static partial void SettingsReloaded(this ILogger logger, string file);

    [LoggerMessage(308, LogLevel.Warning, "{File} was read again. The change of {Keys} takes a restart.")]
    public static partial void SettingsNeedRestart(this ILogger logger, string file, string keys);

    [LoggerMessage(309, LogLevel.Error, "The old settings stay. {Problem} {Remedy}")]
    public static partial void SettingsRefused(this ILogger logger, string problem, string remedy);

    [LoggerMessage(
        310,
        LogLevel.Warning,
        "Refused {Path} from {Client}: {Problem} (For a minute, more of this kind are only counted.)"
    )]
    public static partial void RequestRefused(this ILogger logger, string path, IPAddress? client, string problem);

    [LoggerMessage(311, LogLevel.Error, "A request failed in a way that it should not.")]
    public static partial void RequestFaulted(this ILogger logger, Exception error);

    [LoggerMessage(
        312,
        LogLevel.Warning,
        "The gaps of held sensors for the time without 'scits serve' are not up to date. It keeps trying. {Cause}"
    )]
    public static partial void DowntimeNotRecorded(this ILogger logger, string cause);

    [LoggerMessage(320, LogLevel.Information, "Correction {Number} begins: {Description}.")]
    public static partial void CorrectionBegun(this ILogger logger, int number, string description);

    [LoggerMessage(321, LogLevel.Warning, "Correction {Number} was interrupted, and is tried again. {Cause}")]
    public static partial void CorrectionInterrupted(this ILogger logger, int number, string cause);

    [LoggerMessage(322, LogLevel.Information, "Correction {Number} is done.")]
    public static partial void CorrectionDone(this ILogger logger, int number);
}
