using System.Text.Json;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Console;
using SciTS.Core.Api;
using SciTS.Server.Settings;

namespace SciTS.Server.Hosting;

/// <summary>Sets up the server's log.</summary>
public static class ServerLogging
{
    internal const string Category = "SciTS.Server";

    private const string TimeFormat = "yyyy-MM-dd'T'HH:mm:ss'Z'";

    // The framework's own test reads the parent's name in /proc, which our unit hides.
    internal static bool IsUnderSystemd { get; } =
        !string.IsNullOrEmpty(Environment.GetEnvironmentVariable("NOTIFY_SOCKET"));

    /// <param name="addOutput">Says where the messages go.</param>
    public static ILoggerFactory CreateFactory(Action<ILoggingBuilder> addOutput) =>
        LoggerFactory.Create(logging =>
        {
            // The framework logs URLs, which may hold a token, and stack traces of errors that we report ourselves.
            logging.AddFilter("Microsoft", LogLevel.None);
            addOutput(logging);
        });

    /// <summary>Writes to standard error, one line for each message.</summary>
    internal static ILoggerFactory CreateConsoleFactory(LogSettings settings) =>
        CreateFactory(logging =>
        {
            logging.SetMinimumLevel(settings.MinLevel);
            logging.AddConsole(options => options.LogToStandardErrorThreshold = LogLevel.Trace);
            AddFormatter(logging, settings);
        });

    private static void AddFormatter(ILoggingBuilder logging, LogSettings settings)
    {
        if (settings.IsJson)
        {
            logging.AddJsonConsole(options =>
            {
                options.TimestampFormat = TimeFormat;
                options.UseUtcTimestamp = true;
                options.JsonWriterOptions = new JsonWriterOptions { Encoder = ApiJson.Options.Encoder };
            });
        }
        else if (IsUnderSystemd)
        {
            // The journal adds the time itself, and takes the level from the start of the line.
            logging.AddSystemdConsole();
        }
        else
        {
            logging.AddSimpleConsole(options =>
            {
                options.TimestampFormat = TimeFormat + " ";
                options.UseUtcTimestamp = true;
                options.SingleLine = true;
                options.ColorBehavior = LoggerColorBehavior.Disabled;
            });
        }
    }
}
