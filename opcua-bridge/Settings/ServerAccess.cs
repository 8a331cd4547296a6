using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Settings;

/// <summary>How to reach a server and log in. A change of it takes a new connection.</summary>
public sealed record ServerAccess(string Url)
{
    private const string Scheme = "opc.tcp://";
    private const int DefaultPort = 4840;

    public static IReadOnlyList<string> Keys { get; } =
    [
        "endpoint",
        "security",
        "policy",
        "user",
        "password_file",
        "password_env",
        "plain_password",
        "user_certificate",
        "user_key",
        "timeout",
        "session_timeout",
    ];

    public SecurityMode Mode { get; init; } = SecurityMode.SignAndEncrypt;

    /// <summary>Null for the strongest that the server has.</summary>
    public string? Policy { get; init; }

    public string? User { get; init; }

    public string? PasswordFile { get; init; }

    /// <summary>The name of an environment variable.</summary>
    public string? PasswordVariable { get; init; }

    public bool AllowsPlainPassword { get; init; }

    public string? UserCertificate { get; init; }

    public string? UserKey { get; init; }

    /// <summary>How long the server may be silent.</summary>
    public TimeSpan Timeout { get; init; } = TimeSpan.FromSeconds(10);

    /// <summary>How long the server is asked to keep the session and its queues while the bridge is away.</summary>
    public TimeSpan SessionTimeout { get; init; } = TimeSpan.FromMinutes(10);

    public static ServerAccess Read(Section keys)
    {
        var defaults = new ServerAccess(ReadUrl(keys.Required("endpoint", "opc.tcp://plc.example:4840")));
        ServerAccess access = defaults with
        {
            Mode = keys["security"] is { } mode ? Choose(mode, Endpoint.Modes) : defaults.Mode,
            Policy = keys["policy"] is { } policy ? Choose(policy, Endpoint.Policies.ToDictionary(name => name)) : null,
            User = keys["user"]?.Text(),
            PasswordFile = keys["password_file"]?.FullPath(),
            PasswordVariable = keys["password_env"]?.Text(),
            AllowsPlainPassword = keys["plain_password"]?.Boolean() ?? false,
            UserCertificate = keys["user_certificate"]?.FullPath(),
            UserKey = keys["user_key"]?.FullPath() ?? keys["user_certificate"]?.FullPath(),
            Timeout = keys["timeout"]?.Duration(TimeSpan.FromSeconds(1), TimeSpan.FromHours(1)) ?? defaults.Timeout,
            SessionTimeout = keys["session_timeout"]?.Duration(TimeSpan.FromSeconds(5), TimeSpan.FromDays(7))
                ?? defaults.SessionTimeout,
        };
        RefuseContradictions(keys, access.Mode);
        return access;
    }

    public static string ReadUrl(Setting setting)
    {
        string text = setting.Text();
        if (text.Contains('@', StringComparison.Ordinal))
        {
            throw setting.Error("has a login in it.", "Give the user as 'user', and the password in a file.");
        }

        string withScheme = text.Contains("://", StringComparison.Ordinal) ? text : Scheme + text;
        if (
            Uri.TryCreate(withScheme, UriKind.Absolute, out Uri? url)
            && url is { Scheme: "opc.tcp", Host.Length: > 0, Port: not 0 }
        )
        {
            int port = url.Port < 0 ? DefaultPort : url.Port;
            string path = url.PathAndQuery == "/" ? "" : Uri.UnescapeDataString(url.PathAndQuery);
            return $"{Scheme}{url.Host}:{port}{path}";
        }

        throw setting.Error(
            $"cannot be {Printable.Quote(text)}.",
            "Write it as opc.tcp://HOST:PORT, such as opc.tcp://192.168.0.1:4840."
        );
    }

    /// <summary>Read at each connection, so that a changed password needs no restart.</summary>
    internal string ReadPassword()
    {
        if (PasswordFile is not null)
        {
            return SettingsFile.Read(PasswordFile).Trim('\n');
        }

        if (PasswordVariable is null)
        {
            return "";
        }

        return Environment.GetEnvironmentVariable(PasswordVariable)
            ?? throw new InputException(
                "The variable that 'password_env' names is not set.",
                "Give a variable's name there, and set it to the password."
            );
    }

    // Tools spell these in many ways: SignAndEncrypt, Sign & Encrypt, Aes256Sha256RsaPss.
    private static T Choose<T>(Setting setting, IReadOnlyDictionary<string, T> choices)
    {
        static string Letters(string text) =>
            string.Concat(text.Replace("&", "and", StringComparison.Ordinal).Where(char.IsLetterOrDigit))
                .ToUpperInvariant();

        if (choices.Keys.FirstOrDefault(name => Letters(name) == Letters(setting.Text())) is { } chosen)
        {
            return choices[chosen];
        }

        return setting.Choice(choices);
    }

    private static void RefuseContradictions(Section keys, SecurityMode mode)
    {
        Setting? password = keys["password_file"] ?? keys["password_env"];
        if (keys["policy"] is { } policy && mode == SecurityMode.None)
        {
            throw policy.Error("has no use with security none.", "Remove one of the two.");
        }

        if (keys["user"] is { } user && password is null)
        {
            throw user.Error(
                "has no password.",
                "Name a file with it as 'password_file', or an environment variable as 'password_env'."
            );
        }

        if (password is not null && keys["user"] is null)
        {
            throw password.Error("has no user.", "Add 'user'.");
        }

        if (keys["password_env"] is { } variable && keys["password_file"] is not null)
        {
            throw variable.Error("is given beside 'password_file'.", "Remove one of the two.");
        }

        if (keys["user_certificate"] is { } certificate && keys["user"] is not null)
        {
            throw certificate.Error("is given beside 'user'.", "Log in with one of the two.");
        }

        if (keys["user_key"] is { } key && keys["user_certificate"] is null)
        {
            throw key.Error("has no certificate.", "Add 'user_certificate'.");
        }
    }
}
