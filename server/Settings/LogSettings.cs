using Microsoft.Extensions.Logging;
using SciTS.Core.Settings;

namespace SciTS.Server.Settings;

/// <summary>The <c>log</c> key of <c>scits.yaml</c>.</summary>
/// <param name="MinLevel">Less severe messages are left out.</param>
/// <param name="IsJson">Whether each message is written as one JSON object.</param>
public sealed record LogSettings(LogLevel MinLevel, bool IsJson)
{
    internal const string Key = "log";

    private static readonly Dictionary<string, LogLevel> Levels = new()
    {
        ["info"] = LogLevel.Information,
        ["warning"] = LogLevel.Warning,
        ["error"] = LogLevel.Error,
    };

    private static readonly Dictionary<string, bool> IsJsonByFormat = new() { ["text"] = false, ["json"] = true };

    internal static LogSettings Read(Setting? setting)
    {
        Section? keys = setting?.Section("level", "format");
        return new LogSettings(
            keys?["level"]?.Choice(Levels) ?? LogLevel.Information,
            keys?["format"]?.Choice(IsJsonByFormat) ?? false
        );
    }
}
