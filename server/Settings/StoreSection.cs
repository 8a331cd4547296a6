using System.Text.RegularExpressions;
using SciTS.Core.Servers;
using SciTS.Core.Settings;
using SciTS.Store;

namespace SciTS.Server.Settings;

/// <summary>
/// Reads the <c>store</c> key, which names a ClickHouse of the user's own. The URL and the password come from the
/// environment where the file does not give them.
/// </summary>
internal sealed partial class StoreSection(Setting? setting)
{
    private const string UrlVariable = "SCITS_CLICKHOUSE_URL";
    private const string PasswordVariable = "SCITS_CLICKHOUSE_PASSWORD";

    private readonly Section? keys = setting?.Section("url", "password_file", "database", "cluster");

    /// <returns>One server of each shard, or none for the embedded engine.</returns>
    public ServerAddress[] ReadServers()
    {
        Setting? url = keys?["url"] ?? UrlFromEnvironment();
        if (url is null)
        {
            if ((keys?["database"] ?? keys?["password_file"] ?? keys?["cluster"]) is { } unused)
            {
                throw unused.Error(
                    "is for a ClickHouse of your own.",
                    "Add 'store.url', or remove this key to use the embedded engine."
                );
            }

            return [];
        }

        string? password = ReadPassword();
        ServerAddress[] servers = [.. SplitUrls(url).Select(one => ReadServer(one).WithPassword(password))];
        if (servers.DistinctBy(server => server.Endpoint).Count() < servers.Length)
        {
            throw url.Error("names a server twice.", "Name one server of each shard.");
        }

        if (servers.Length == 1 && keys?["cluster"] is { } cluster)
        {
            throw cluster.Error(
                "is for several shards, and 'store.url' names one.",
                "Give 'store.url' the list of all shards, or remove this key."
            );
        }

        return servers;
    }

    public string? ReadCluster() => ReadPlainName(keys?["cluster"]);

    public string? ReadDatabase()
    {
        const string Suffix = StoreSettings.AllShardsSuffix;
        Setting? database = keys?["database"];
        if (database is not null && database.Text().EndsWith(Suffix, StringComparison.Ordinal))
        {
            throw database.Error(
                $"ends with '{Suffix}', which is kept for the database that reads all shards.",
                "Leave that ending out."
            );
        }

        return ReadPlainName(database);
    }

    /// <summary>Gives the password's file, and the settings file itself if a URL in it has a password.</summary>
    public IEnumerable<string> SecretFiles()
    {
        if (keys?["password_file"] is { } file)
        {
            yield return file.FullPath();
        }

        if (keys?["url"] is { } url && SplitUrls(url).Any(one => ReadServer(one).Password is not null))
        {
            yield return url.File;
        }
    }

    private static Setting? UrlFromEnvironment()
    {
        string? url = Environment.GetEnvironmentVariable(UrlVariable);
        return string.IsNullOrEmpty(url) ? null : Setting.Typed(UrlVariable, url);
    }

    private string? ReadPassword()
    {
        if (keys?["password_file"] is { } file)
        {
            return SettingsFile.Read(file.FullPath()).Trim('\n');
        }

        return Environment.GetEnvironmentVariable(PasswordVariable);
    }

    // A comma separates shards only before a scheme, because a password may have one.
    private static IReadOnlyList<Setting> SplitUrls(Setting url)
    {
        if (url.Content is not string text)
        {
            return url.Items();
        }

        return [.. UrlSeparator().Split(text).Select(one => url with { Content = one })];
    }

    private static ServerAddress ReadServer(Setting url)
    {
        string origin = url.File.Length > 0 ? $"'store.url' ({url.File}:{url.Line})" : UrlVariable;
        ServerAddress address = ServerAddress.Parse(
            url.Text(),
            origin,
            HttpClients.Schemes,
            [HttpClients.CertificateOption]
        );
        if (address.Endpoint.Port is 9000 or 9440)
        {
            throw url.Error(
                "has the port of ClickHouse's native protocol.",
                "Use its HTTP port, which is 8123, or 8443 with TLS."
            );
        }

        return address;
    }

    // These names go into statements as they are.
    private static string? ReadPlainName(Setting? name)
    {
        if (name is not null && !PlainName().IsMatch(name.Text()))
        {
            throw name.Error("is not a plain name.", "Use letters, digits and underscores.");
        }

        return name?.Text();
    }

    [GeneratedRegex(@"[,\s]+(?=https?://)")]
    private static partial Regex UrlSeparator();

    [GeneratedRegex("^[A-Za-z_][A-Za-z0-9_]{0,99}$")]
    private static partial Regex PlainName();
}
