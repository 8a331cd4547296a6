using System.CommandLine;
using System.Net;
using SciTS.Core.Settings;
using SciTS.Server.Settings;

namespace SciTS.Cli;

/// <summary>The options of every command that reads <c>scits.yaml</c>.</summary>
internal static class SettingsOptions
{
    public static readonly Option<string> Config = Arguments.Text(
        "--config",
        "FILE",
        $"The settings. Default: ./{ServeSettings.DefaultFile}, if it is there."
    );

    public static readonly Option<string> DataFolder = Arguments.Text(
        "--data-dir",
        "DIR",
        "Where the spool, the embedded ClickHouse and the certificates are kept. Default: ~/.local/share/scits/store."
    );

    public static readonly Option<IPEndPoint> Listen = Arguments.Option(
        "--listen",
        "HOST:PORT",
        "Default: 127.0.0.1:8480.",
        ListenAddress.Read
    );

    public static PlatformSettings Read(ParseResult parsed)
    {
        string? file = parsed.GetValue(Config);
        if (file is null && File.Exists(ServeSettings.DefaultFile))
        {
            file = ServeSettings.DefaultFile;
        }

        var settings = PlatformSettings.Parse(file is null ? "" : SettingsFile.Read(file), file);
        string dataFolder = Path.GetFullPath(parsed.GetValue(DataFolder) ?? settings.Serve.DataFolder);
        return settings with { Serve = settings.Serve with { DataFolder = dataFolder } };
    }
}
