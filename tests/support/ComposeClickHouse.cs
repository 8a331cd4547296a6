using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Services;
using SciTS.Services.Processes;
using SciTS.Services.Recipes;

namespace SciTS.TestSupport;

/// <summary>
/// The embedded engine with the two files that Compose mounts, unchanged, and the secrets that it makes.
/// </summary>
public sealed class ComposeClickHouse : IAsyncDisposable
{
    public static readonly string[] SecretFolders = ["clickhouse", "scits", "grafana", "writers", "benchmark"];

    private readonly TempFolder folder = new();
    private LocalServer server = null!;

    public ServerAddress Writer => As("scits", Secret("scits/SCITS_CLICKHOUSE_PASSWORD"));

    public static string PathOf(string file) => Path.Combine(Repository.Root, "compose", file);

    public static async Task MakeSecretsAsync(string path)
    {
        foreach (string name in SecretFolders)
        {
            Directory.CreateDirectory(Path.Combine(path, name));
        }

        (await Tool.RunAsync(PathOf("image/make-secrets"), [path])).Expect(0);
    }

    /// <summary>Has one of <see cref="SecretFolders"/> for each secrets volume.</summary>
    public string Secrets => Peer?.Secrets ?? folder["secrets"];

    /// <summary>The one whose secrets it shares.</summary>
    public ComposeClickHouse? Peer { get; init; }

    public IManagedServer Server => server;

    /// <summary>Further files for it, by their paths below its folder.</summary>
    public Dictionary<string, string> Files { get; } = [];

    /// <returns>The native port that it will have.</returns>
    public int ChoosePorts()
    {
        ServerState state = ServerState.New().WithFreePorts();
        state.Save(Directory.CreateDirectory(folder["server"]).FullName);
        return state.SidePort;
    }

    public async Task StartAsync()
    {
        await Bundles.FetchAsync(["chdb"], default);
        await MakeSecretsAsync(Secrets);
        Dictionary<string, string> hashes = Secret("clickhouse/hashes")
            .Split('\n', StringSplitOptions.RemoveEmptyEntries)
            .Select(line => line["export ".Length..].Split('='))
            .ToDictionary(pair => pair[0], pair => pair[1]);
        server = new LocalServer(
            new Mounted(hashes, Files),
            Bundles.FolderOf("chdb"),
            folder["server"],
            detached: false
        );
        await server.StartAsync(default);
    }

    public ServerAddress As(string user, string password) =>
        new()
        {
            Endpoint = server.Address.Endpoint,
            User = user,
            Password = password,
        };

    /// <summary>As Grafana's driver logs in.</summary>
    public ClickHouseSession Reader(string database) =>
        new(
            As("grafana", Secret("grafana/READER_PASSWORD")),
            new Dictionary<string, object> { ["max_execution_time"] = 65 },
            database
        );

    public async ValueTask DisposeAsync()
    {
        await server.DisposeAsync();
        folder.Dispose();
    }

    private string Secret(string name) => File.ReadAllText(Path.Combine(Secrets, name));

    private sealed class Mounted(Dictionary<string, string> hashes, Dictionary<string, string> further) : Recipe
    {
        public override string Name => "clickhouse";

        public override async Task<ProcessSpec> PrepareAsync(ServerContext site, Func<ProcessSpec, Task> run)
        {
            ProcessSpec command = await new ClickHouseRecipe().PrepareAsync(site, run);
            void Write(string name, string text)
            {
                Directory.CreateDirectory(Path.GetDirectoryName(site.PathOf(name))!);
                File.WriteAllText(site.PathOf(name), text);
            }

            // The image's own users, then ours, and then the one that the engine's host needs and a real server does
            // not.
            Write(
                "users.xml",
                "<clickhouse><profiles><default/></profiles><users><default><password/></default></users></clickhouse>"
            );
            Write("users.d/scits.xml", File.ReadAllText(PathOf("clickhouse/users.xml")));
            Write(
                "users.d/the-host.xml",
                "<clickhouse><users><default><no_password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><grants>"
                    + "<query>GRANT SYSTEM LISTEN ON *.*</query><query>GRANT SELECT ON "
                    + "system.numbers</query></grants></default></users></clickhouse>"
            );
            Write("config.d/scits.xml", File.ReadAllText(PathOf("clickhouse/server.xml")));
            foreach (KeyValuePair<string, string> file in further.ToList())
            {
                Write(file.Key, file.Value);
            }

            return command with
            {
                Environment = command.Environment.Concat(hashes).ToDictionary(),
            };
        }

        public override async Task ProbeAsync(ServerContext site, CancellationToken cancel)
        {
            using HttpClient http = HttpClients.For(new ServerAddress { Endpoint = Address(site).Endpoint });
            await http.GetStringAsync("ping", cancel);
        }
    }
}
