using Microsoft.Extensions.Logging;
using SciTS.OpcUa.Search;

namespace SciTS.OpcUa.Recording;

internal static partial class LogMessages
{
    [LoggerMessage(401, LogLevel.Information, "Recording {Variables} from {Url}, with security {Security}.")]
    public static partial void RecordingStarted(this ILogger logger, string variables, string url, string security);

    [LoggerMessage(402, LogLevel.Error, "{Problem} Trying again. {Remedy}")]
    public static partial void RecordingFailed(this ILogger logger, string problem, string remedy);

    [LoggerMessage(403, LogLevel.Warning, "{Finding}")]
    public static partial void Found(this ILogger logger, Finding finding);

    [LoggerMessage(404, LogLevel.Information, "It is no longer in the settings, and is not recorded any more.")]
    public static partial void ServerRemoved(this ILogger logger);

    [LoggerMessage(405, LogLevel.Error, "{Problem} {Remedy}")]
    public static partial void LibraryMissing(this ILogger logger, string problem, string remedy);

    [LoggerMessage(
        406,
        LogLevel.Critical,
        "LOSS in {Gaps} of single variables. The last: {Cause}. 'scits gaps' lists them."
    )]
    public static partial void LossInSingleVariables(this ILogger logger, string gaps, string cause);

    [LoggerMessage(407, LogLevel.Critical, "LOSS {Span}: {Cause}. It is recorded as a gap.")]
    public static partial void LossInAllVariables(this ILogger logger, string span, string cause);

    [LoggerMessage(408, LogLevel.Critical, "LOSS {Span} for {Variables}: {Cause}. 'scits gaps' lists them.")]
    public static partial void LossInSomeVariables(this ILogger logger, string span, string variables, string cause);

    [LoggerMessage(409, LogLevel.Information, "The interruption {Span} is healed.")]
    public static partial void InterruptionHealed(this ILogger logger, string span);

    [LoggerMessage(410, LogLevel.Error, "Values wait in the server's queues, because they cannot be stored. {Problem}")]
    public static partial void StoreRefusesValues(this ILogger logger, string problem);

    [LoggerMessage(411, LogLevel.Information, "Values are stored again.")]
    public static partial void StoreTakesValuesAgain(this ILogger logger);

    [LoggerMessage(
        412,
        LogLevel.Information,
        "No longer chosen by the settings, and not recorded any more: {Variables}."
    )]
    public static partial void VariablesDropped(this ILogger logger, string variables);

    [LoggerMessage(
        413,
        LogLevel.Warning,
        "Its journal is missing or damaged, as after a restore. "
            + "The time since the stop becomes a gap, unless the server's history has it."
    )]
    public static partial void JournalLost(this ILogger logger);

    [LoggerMessage(
        414,
        LogLevel.Warning,
        "The server does not change the publishing interval ({Refusal}), so the old one stays for now."
    )]
    public static partial void PublishingIntervalRefused(this ILogger logger, string refusal);
}
