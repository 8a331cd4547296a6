using System.Net;
using System.Net.NetworkInformation;
using System.Text.Json;
using SciTS.Core.Servers;
using SciTS.Services;
using SciTS.Services.Processes;

namespace SciTS.IntegrationTests.Services;

public sealed class ServicesTests : IAsyncLifetime, IDisposable
{
    private readonly TempFolder folder = new();

    public Task InitializeAsync() => Task.CompletedTask;

    public Task DisposeAsync() => ServicesAsync("down");

    public void Dispose() => folder.Dispose();

    [Fact]
    public async Task Up_starts_all_on_loopback_with_passwords_and_down_leaves_no_process()
    {
        Dictionary<string, string> urls = await UrlsAsync("up");
        Assert.Equal(["clickhouse", "influxdb", "timescaledb", "postgresql", "glances"], urls.Keys);
        Assert.Equal(urls, await UrlsAsync("up"));
        Assert.Equal(urls, await UrlsAsync("status"));

        ServerState[] states = [.. urls.Keys.Select(name => ServerState.Load(folder[$"servers/{name}"])!)];
        Assert.Equal(5, states.DistinctBy(state => state.Password).Count());
        string table = (await ServicesAsync("status")).Expect(0).Output;
        Assert.All(states, state => Assert.DoesNotContain(state.Password, table));

        List<ProcessId> processes = [.. states.SelectMany(state => state.Process!.Value.Tree())];
        Assert.All(states, state =>
            Assert.DoesNotContain(state.Password, File.ReadAllText($"/proc/{state.Process!.Value.Number}/cmdline"))
        );
        IPEndPoint[] listeners =
        [
            .. IPGlobalProperties
                .GetIPGlobalProperties()
                .GetActiveTcpListeners()
                .Where(listener => states.Any(state => listener.Port == state.Port || listener.Port == state.SidePort)),
        ];
        Assert.InRange(listeners.Length, 5, 10);
        Assert.All(listeners, listener => Assert.Equal(IPAddress.Loopback, listener.Address));

        foreach (
            (string name, string path) in new[]
            {
                ("clickhouse", "?query=CREATE+DATABASE+x"),
                ("influxdb", "query?q=SHOW+DATABASES"),
                ("glances", "api/4/mem"),
            }
        )
        {
            using HttpClient stranger = HttpClients.For(
                new ServerAddress { Endpoint = new Uri($"http://{new Uri(urls[name]).Authority}") }
            );
            using HttpResponseMessage reply = await (
                name == "glances" ? stranger.GetAsync(path) : stranger.PostAsync(path, null)
            );
            Assert.False(reply.IsSuccessStatusCode, name);
        }

        Assert.Empty(await UrlsAsync("down"));
        Assert.DoesNotContain(processes, process => process.IsRunning());
    }

    [Fact]
    public async Task A_killed_server_shows_as_down_and_comes_back_at_its_address()
    {
        Dictionary<string, string> urls = await UrlsAsync("up", "clickhouse");
        ProcessId server = ServerState.Load(folder["servers/clickhouse"])!.Process!.Value;
        Signals.Kill(server);
        Assert.Empty(await UrlsAsync("status"));
        Assert.Equal(urls, await UrlsAsync("up", "clickhouse"));
    }

    [Fact]
    public async Task A_failed_start_shows_the_log_and_stops_the_others_again()
    {
        Directory.CreateDirectory(folder["servers/influxdb"]);
        ServerState.New().Save(folder["servers/influxdb"]);
        folder.Write("servers/influxdb/meta", "a file where a folder belongs");
        Assert.Contains("not a directory", (await ServicesAsync("up", "clickhouse", "influxdb")).Expect(1).Errors);
        Assert.Empty(await UrlsAsync("status"));
    }

    [Fact]
    public async Task Another_servers_folder_is_left_alone()
    {
        string real = Directory.CreateDirectory(folder["servers/influxdb/meta"]).FullName;
        UnixFileMode before = File.GetUnixFileMode(folder["servers/influxdb"]);
        Assert.Contains("did not make", (await ServicesAsync("up", "influxdb")).Expect(2).Errors);
        Assert.Equal([real], Directory.GetFileSystemEntries(folder["servers/influxdb"]));
        Assert.Equal(before, File.GetUnixFileMode(folder["servers/influxdb"]));
    }

    [Fact]
    public async Task A_changed_password_is_named_instead_of_waited_for()
    {
        await UrlsAsync("up", "influxdb");
        await UrlsAsync("down");
        (ServerState.Load(folder["servers/influxdb"])! with { Password = "another" }).Save(folder["servers/influxdb"]);
        Assert.Contains("refuses the password", (await ServicesAsync("up", "influxdb")).Expect(1).Errors);
    }

    [Fact]
    public async Task A_mistyped_name_gets_the_nearest() =>
        Assert.Contains("Did you mean 'postgresql'?", (await ServicesAsync("up", "postgres")).Expect(2).Errors);

    private Task<Outcome> ServicesAsync(params string[] arguments) =>
        CliProcess.RunAsync(folder, ["services", .. arguments, "--data-dir", "servers"]);

    private async Task<Dictionary<string, string>> UrlsAsync(params string[] arguments) =>
        JsonSerializer.Deserialize<Dictionary<string, string>>(
            (await ServicesAsync([.. arguments, "--json"])).Expect(0).Output
        )!;
}
