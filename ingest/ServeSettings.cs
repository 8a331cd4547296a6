using System.Net;
using System.Net.Sockets;
using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Core.Settings;
using SciTS.Ingest.Http;
using SciTS.Ingest.Store;

namespace SciTS.Ingest;

/// <summary>The store's part of <c>scits.yaml</c>.</summary>
public sealed partial record ServeSettings
{
    public const string DefaultFile = "scits.yaml";
    public const string DefaultDatabase = "scits";

    /// <summary>Ends the name of the database that reads all shards, and of no other.</summary>
    public const string AllShards = "_all";

    public static readonly string[] Keys =
    [
        "name",
        "listen",
        "data_dir",
        "tls",
        "tokens",
        "store",
        "retention",
        "spool",
        "limits",
        "sensors",
    ];

    private const string UrlVariable = "SCITS_CLICKHOUSE_URL";
    private const string PasswordVariable = "SCITS_CLICKHOUSE_PASSWORD";

    /// <summary>The <c>host</c> tag of its own sensors.</summary>
    public string Name { get; init; } = Dns.GetHostName();

    public IPEndPoint Listen { get; init; } = new(IPAddress.Loopback, 8480);

    public string DataFolder { get; init; } = UserFolders.Data("store");

    /// <summary>PEM files.</summary>
    public (string Certificate, string Key)? Tls { get; init; }

    public string? ReadToken { get; init; }

    public string? WriteToken { get; init; }

    /// <summary>Null for the embedded engine. In a cluster, it is the first shard.</summary>
    public ServerAddress? ClickHouse { get; init; }

    public IReadOnlyList<ServerAddress> FurtherShards { get; init; } = [];

    /// <summary>Its name in ClickHouse's <c>remote_servers</c>.</summary>
    public string Cluster { get; init; } = "scits";

    public string Database { get; init; } = DefaultDatabase;

    /// <summary>Those that hold tokens, passwords and keys.</summary>
    public IReadOnlyList<string> SecretFiles { get; init; } = [];

    /// <summary>A tier that is not named keeps everything.</summary>
    public IReadOnlyDictionary<Tier, TimeSpan> Retention { get; init; } = new Dictionary<Tier, TimeSpan>();

    /// <summary>A shorter retention takes effect on stored samples only if it stands here too.</summary>
    public IReadOnlyDictionary<Tier, TimeSpan> ConfirmedRetention { get; init; } = new Dictionary<Tier, TimeSpan>();

    public long SpoolBytes { get; init; } = 20_000_000_000;

    public long MaxSensors { get; init; } = 1_000_000;

    public TimeSpan QueryTime { get; init; } = TimeSpan.FromMinutes(5);

    public long ResultRows { get; init; } = 100_000_000;

    public IReadOnlyList<SensorChange> Sensors { get; init; } = [];

    /// <summary>How long a backup waits for the next of a table's bytes.</summary>
    internal TimeSpan BackupSilence { get; init; } = TimeSpan.FromMinutes(2);

    public int Shards => 1 + FurtherShards.Count;

    /// <summary>Empty for the embedded engine.</summary>
    public IReadOnlyList<ServerAddress> OwnServers => ClickHouse is null ? [] : [ClickHouse, .. FurtherShards];

    /// <summary>Where queries find all shards' samples.</summary>
    public string ReadingDatabase => Shards > 1 ? Database + AllShards : Database;

    public string SpoolFolder => Path.Combine(DataFolder, "spool");

    /// <summary>
    /// Tokens, and ClickHouse's URL and password, come from the environment where the settings do not name them.
    /// </summary>
    public static ServeSettings Read(Section file)
    {
        var defaults = new ServeSettings();
        Section? tokens = file["tokens"]?.Section("read_file", "write_file");
        Section? store = file["store"]?.Section("url", "password_file", "database", "cluster");
        Section? limits = file["limits"]?.Section("sensors", "query_time", "result_rows");
        Section? tls = file["tls"]?.Section("certificate", "key");
        string[] tiers = [.. Tier.All.Select(tier => tier.Name)];
        Section? retention = file["retention"]?.Section([.. tiers, "confirmed"]);
        ServerAddress[] servers = ReadServers(store);
        Setting?[] secrets = [tokens?["read_file"], tokens?["write_file"], store?["password_file"], tls?["key"]];
        return new ServeSettings
        {
            Name = file["name"]?.Text() ?? defaults.Name,
            Listen = file["listen"] is { } listen ? ReadListen(listen) : defaults.Listen,
            DataFolder = file["data_dir"]?.Path() ?? defaults.DataFolder,
            Tls = tls is null
                ? null
                : (tls.Required("certificate", "server.crt").Path(), tls.Required("key", "server.key").Path()),
            ReadToken = Tokens.Read(tokens?["read_file"]?.Path(), Tokens.ReadVariable),
            WriteToken = Tokens.Read(tokens?["write_file"]?.Path(), Tokens.WriteVariable),
            ClickHouse = servers.FirstOrDefault(),
            FurtherShards = [.. servers.Skip(1)],
            Cluster = store?["cluster"] is { } cluster ? ReadPlainName(cluster) : defaults.Cluster,
            Database = store?["database"] is { } database ? ReadDatabase(database) : defaults.Database,
            SecretFiles =
            [
                .. secrets.OfType<Setting>().Select(secret => secret.Path()),
                .. FileWithPassword(store?["url"]),
            ],
            Retention = ReadRetention(retention),
            ConfirmedRetention = ReadRetention(retention?["confirmed"]?.Section(tiers)),
            SpoolBytes = file["spool"]?.Section("max_size")["max_size"]?.Bytes(min: 1_000_000) ?? defaults.SpoolBytes,
            MaxSensors = limits?["sensors"]?.WholeNumber(100, 100_000_000) ?? defaults.MaxSensors,
            QueryTime = limits?["query_time"]?.Duration() ?? defaults.QueryTime,
            ResultRows = limits?["result_rows"]?.WholeNumber(1, 1_000_000_000_000) ?? defaults.ResultRows,
            Sensors = [.. file["sensors"]?.Entries().Select(entry => ReadSensor(entry.Key, entry.Value)) ?? []],
        };
    }

    public static IPEndPoint ReadListen(Setting setting)
    {
        const string Remedy = "Write it as HOST:PORT, such as 127.0.0.1:8480, or 0.0.0.0:8480 for every interface.";
        Match parts = HostAndPort().Match(setting.Text());
        if (!parts.Success || !ushort.TryParse(parts.Groups["port"].Value, out ushort port))
        {
            throw setting.Error($"cannot be '{setting.Text()}'.", Remedy);
        }

        string host = parts.Groups["host"].Value;
        try
        {
            return new IPEndPoint(
                IPAddress.TryParse(host, out IPAddress? address)
                    ? address
                    : Dns.GetHostAddresses(host).MinBy(one => one.AddressFamily)!,
                port
            );
        }
        catch (Exception error) when (error is SocketException or ArgumentException)
        {
            throw setting.Error($"names the host '{host}', which is not known.", Remedy);
        }
    }

    private static ServerAddress[] ReadServers(Section? store)
    {
        string? preset = Environment.GetEnvironmentVariable(UrlVariable);
        if (
            (store?["url"] ?? (preset is { Length: > 0 } ? new Setting(File: "", Line: 0, UrlVariable, preset) : null))
            is not { } url
        )
        {
            if ((store?["database"] ?? store?["password_file"] ?? store?["cluster"]) is { } stray)
            {
                throw stray.Error(
                    "is for a ClickHouse of your own.",
                    "Add 'store.url', or remove this key to use the embedded engine."
                );
            }

            return [];
        }

        string? password = store?["password_file"] is { } file
            ? SettingsFile.Read(file.Path()).Trim('\n')
            : Environment.GetEnvironmentVariable(PasswordVariable);

        ServerAddress[] servers = [.. UrlsIn(url).Select(one => ReadServer(one).WithPassword(password))];
        if (servers.DistinctBy(server => server.Endpoint).Count() < servers.Length)
        {
            throw url.Error("names a server twice.", "Name one server of each shard.");
        }

        if (servers.Length == 1 && store?["cluster"] is { } cluster)
        {
            throw cluster.Error(
                "is for several shards, and 'store.url' names one.",
                "Give 'store.url' the list of all shards, or remove this key."
            );
        }

        return servers;
    }

    // Commas part shards only before a scheme, because a password may have one.
    private static IReadOnlyList<Setting> UrlsIn(Setting url)
    {
        if (url.Content is string text)
        {
            return [.. NextUrl().Split(text).Select(one => url with { Content = one })];
        }

        return url.Items();
    }

    private static string[] FileWithPassword(Setting? url)
    {
        if (url is not null && UrlsIn(url).Any(one => ReadServer(one).Password is not null))
        {
            return [url.File];
        }

        return [];
    }

    private static ServerAddress ReadServer(Setting url)
    {
        ServerAddress address = ServerAddress.Parse(
            url.Text(),
            url.File.Length > 0 ? $"'store.url' ({url.File}:{url.Line})" : UrlVariable,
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

    private static string ReadDatabase(Setting setting)
    {
        if (setting.Text().EndsWith(AllShards, StringComparison.Ordinal))
        {
            throw setting.Error(
                $"ends with '{AllShards}', which is kept for the database that reads all shards.",
                "Leave that ending out."
            );
        }

        return ReadPlainName(setting);
    }

    private static string ReadPlainName(Setting setting)
    {
        if (!PlainName().IsMatch(setting.Text()))
        {
            throw setting.Error("is not a plain name.", "Use letters, digits and underscores.");
        }

        return setting.Text();
    }

    private static Dictionary<Tier, TimeSpan> ReadRetention(Section? section)
    {
        Dictionary<Tier, TimeSpan> retention = [];
        foreach (Tier tier in Tier.All)
        {
            if (
                section?[tier.Name] is { } setting
                && !setting.Text().Equals("forever", StringComparison.OrdinalIgnoreCase)
            )
            {
                // Whoever writes 6m for six months must not lose everything older than six minutes.
                retention[tier] =
                    Durations.TryParse(setting.Text(), out TimeSpan time) && time >= TimeSpan.FromDays(1)
                        ? time
                        : throw setting.Error(
                            $"cannot be '{setting.Text()}'.",
                            "Give a day or more, in days, such as 90d or 3650d, or 'forever'."
                        );
            }
        }

        return retention;
    }

    private static SensorChange ReadSensor(string name, Setting setting)
    {
        if (name.AsSpan().ContainsAny('*', '?'))
        {
            throw setting.Error(
                "is a glob, and the settings take only names.",
                "Name each sensor, or use 'scits sensors set' with the glob."
            );
        }

        Section keys = setting.Section("unit", "description", "tags", "min", "max", "period");
        var sensor = new SensorChange(name)
        {
            Unit = keys["unit"]?.Text(),
            Description = keys["description"]?.Text(),
            Min = keys["min"]?.Number(),
            Max = keys["max"]?.Number(),
            Period = keys["period"]?.Duration(),
            Tags = keys["tags"]?.Entries().ToDictionary(tag => tag.Key, tag => tag.Value.Text()) ?? [],
        };
        if (sensor.Min > sensor.Max)
        {
            throw setting.Error("has a min above its max.", "Swap them.");
        }

        return sensor;
    }

    [GeneratedRegex(
        @"^(\[(?<host>[0-9A-Fa-f:.]+)\]|(?<host>[^:/\s]+)):(?<port>[0-9]{1,5})$",
        RegexOptions.ExplicitCapture
    )]
    private static partial Regex HostAndPort();

    [GeneratedRegex(@"[,\s]+(?=https?://)")]
    private static partial Regex NextUrl();

    [GeneratedRegex("^[A-Za-z_][A-Za-z0-9_]{0,99}$")]
    private static partial Regex PlainName();
}
