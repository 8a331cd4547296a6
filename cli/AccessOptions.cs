using System.CommandLine;
using SciTS.Core.Settings;
using SciTS.OpcUa.Settings;
using SciTS.Server.Settings;

namespace SciTS.Cli;

/// <summary>How to reach an OPC UA server that is not in the settings. Each option is one of their keys.</summary>
internal static class AccessOptions
{
    private static readonly Option<string>[] All =
    [
        Arguments.Text("--security", "MODE", "sign-and-encrypt, sign or none. Default: sign-and-encrypt."),
        Arguments.Text(
            "--policy",
            "NAME",
            "Basic256Sha256, Aes128_Sha256_RsaOaep or Aes256_Sha256_RsaPss. Default: the strongest."
        ),
        Arguments.Text("--user", "NAME", "Log in with a password. Default: anonymously."),
        Arguments.Text("--password-file", "FILE", "A file with the password."),
        Arguments.Text("--password-env", "VARIABLE", "An environment variable with the password."),
        Arguments.Text("--plain-password", "true", "Send the password even if the server does not protect it."),
        Arguments.Text("--user-certificate", "FILE", "Log in with this certificate."),
        Arguments.Text("--user-key", "FILE", "Its key."),
        Arguments.Text("--timeout", "D", "How long the server may be silent. Default: 10s."),
    ];

    public static void AddTo(Command command)
    {
        foreach (Option option in All)
        {
            command.Add(option);
        }

        command.Add(SettingsOptions.Config);
        command.Add(SettingsOptions.DataFolder);
    }

    /// <param name="server">An endpoint, or a name in the settings.</param>
    public static (string Name, ServerAccess Access) Read(ParseResult parsed, string server, PlatformSettings settings)
    {
        var endpoint = Setting.Typed("SERVER", server);
        Dictionary<string, Setting> keys = [];
        foreach (Option<string> option in All)
        {
            if (parsed.GetValue(option) is { } value)
            {
                string key = option.Name.TrimStart('-').Replace('-', '_');
                keys[key] = endpoint with { Key = option.Name, Content = value };
            }
        }

        if (settings.OpcUaServers.FirstOrDefault(known => known.Name == server) is { } named)
        {
            if (keys.Count != 0)
            {
                throw keys
                    .Values.First()
                    .Error(
                        $"is given, but '{server}' has its own settings.",
                        "Change those, or give its endpoint instead of its name."
                    );
            }

            return (named.Name, named.Access);
        }

        keys["endpoint"] = endpoint;
        return ("plant", ServerAccess.Read(new Section(endpoint, keys)));
    }
}
