using System.CommandLine;
using SciTS.Core.Settings;
using SciTS.Ingest;
using SciTS.OpcUa.Settings;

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

    public static PlatformSettings Read(ParseResult parsed)
    {
        string? file = parsed.GetValue(Config)
            ?? (File.Exists(ServeSettings.DefaultFile) ? ServeSettings.DefaultFile : null);
        var settings = PlatformSettings.Parse(file is null ? "" : SettingsFile.Read(file), file);
        return settings with
        {
            Store = settings.Store with
            {
                DataFolder = Path.GetFullPath(parsed.GetValue(DataFolder) ?? settings.Store.DataFolder),
            },
        };
    }
}

/// <summary>All parts' settings, from one file.</summary>
/// <param name="File">Null for the defaults.</param>
internal sealed record PlatformSettings(
    string? File,
    string Text,
    Section Keys,
    ServeSettings Store,
    IReadOnlyList<ServerSettings> Servers
)
{
    public static PlatformSettings Parse(string text, string? file)
    {
        Section keys = YamlSettings.Parse(text, file ?? "").Section([.. ServeSettings.Keys, ServerSettings.Key]);
        return new PlatformSettings(
            file,
            text,
            keys,
            ServeSettings.Read(keys),
            ServerSettings.ReadAll(keys[ServerSettings.Key])
        );
    }
}
