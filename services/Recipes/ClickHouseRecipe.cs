using System.Security;
using System.Security.Cryptography;
using System.Text;
using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Services.Processes;

namespace SciTS.Services.Recipes;

/// <summary>The embedded engine: <c>clickhouse local</c> with its HTTP and native ports open.</summary>
internal sealed class ClickHouseRecipe : Recipe
{
    private const string Reader = "scits_reader";

    // The last statement never ends, which keeps the engine alive.
    private const string Serve =
        "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP; "
        + "SELECT sleep(1) FROM system.numbers SETTINGS max_block_size=1 FORMAT Null";

    private static readonly int HostStatements = Serve.Split(';').Length;

    public override string Name => "clickhouse";

    public override string Bundle => "chdb";

    public override Task<ProcessSpec> PrepareAsync(ServerContext context, Func<ProcessSpec, Task> run)
    {
        WriteUsers(context);

        // ClickHouse sizes itself to the machine. These restore a real server's defaults where the embedded engine has
        // others.
        DurableFile.Write(
            context.PathOf("config.xml"),
            $"""
            <clickhouse>
              <users_config>{SecurityElement.Escape(context.PathOf("users.xml"))}</users_config>
              <http_handlers>
                <rule>
                  <headers><Sec-Fetch-Site>regex:cross-site|same-site</Sec-Fetch-Site></headers>
                  <handler><type>static</type><status>403</status><response_content>Not for other sites' pages.</response_content></handler>
                </rule>
                <defaults/>
              </http_handlers>
              <timezone>UTC</timezone>
              <background_pool_size>16</background_pool_size>
              <background_schedule_pool_size>512</background_schedule_pool_size>
              <background_streaming_schedule_pool_size>16</background_streaming_schedule_pool_size>
              <background_common_pool_size>8</background_common_pool_size>
              <max_server_memory_usage_to_ram_ratio>0.9</max_server_memory_usage_to_ram_ratio>
            </clickhouse>
            """
        );

        var command = new ProcessSpec(
            Path.Combine(AppContext.BaseDirectory, "scits-clickhouse"),
            Path.Combine(context.Programs, "libchdb.so"),
            $"--path={context.PathOf("data")}",
            $"--config-file={context.PathOf("config.xml")}",
            "--logger.console",
            "--log-level=warning",
            $"--listen_host={Loopback}",
            $"--http_port={context.Port}",
            $"--tcp_port={context.SidePort}",
            $"--query={Serve}"
        )
        {
            Environment = new Dictionary<string, string>
            {
                ["DOTNET_ROOT"] = DotnetRoot,
                ["DOTNET_EnableDiagnostics"] = "0",
            },
        };
        return Task.FromResult(command);
    }

    public override Task ProbeAsync(ServerContext context, CancellationToken cancel) =>
        GetAsync(context, "?query=SELECT+1", cancel);

    // The reader's password is a hash of the writer's, so that the state has to hold only one secret.
    public override ReadOnlyLogin ReadOnlyLogin(ServerContext context) =>
        new(Reader, Sha256($"{Reader} {context.Password}")[..32], context.SidePort);

    private static string Sha256(string text) =>
        Convert.ToHexStringLower(SHA256.HashData(Encoding.UTF8.GetBytes(text)));

    // The host process logs in as 'default' and cannot give a password, so its own statements use up that user's quota:
    // nobody else can stop the listening. The reader may change settings, because drivers and Grafana send some with
    // every query.
    private void WriteUsers(ServerContext context) =>
        DurableFile.Write(
            context.PathOf("users.xml"),
            $"""
            <clickhouse>
              <profiles>
                <default/>
                <reader>
                  <readonly>2</readonly>
                  <!-- With this, a filter on a sensor's name reads only that sensor's rows. -->
                  <enable_join_runtime_filters_index_analysis>1</enable_join_runtime_filters_index_analysis>
                  <max_execution_time>300</max_execution_time>
                  <max_memory_usage>{GC.GetGCMemoryInfo().TotalAvailableMemoryBytes / 4}</max_memory_usage>
                  <constraints>
                    <max_execution_time><min>1</min><max>3600</max></max_execution_time>
                    <max_memory_usage><const/></max_memory_usage>
                  </constraints>
                </reader>
              </profiles>
              <quotas>
                <host><interval><duration>{int.MaxValue}</duration><queries>{HostStatements}</queries></interval></host>
              </quotas>
              <users>
                <default>
                  <password/>
                  <quota>host</quota>
                  <networks><ip>{Loopback}</ip></networks>
                  <profile>default</profile>
                  <grants>
                    <query>GRANT SYSTEM LISTEN ON *.*</query>
                    <query>GRANT SELECT ON system.numbers</query>
                  </grants>
                </default>
                <{User}>
                  <password_sha256_hex>{Sha256(context.Password)}</password_sha256_hex>
                  <networks><ip>{Loopback}</ip></networks>
                  <profile>default</profile>
                </{User}>
                <{Reader}>
                  <password_sha256_hex>{Sha256(ReadOnlyLogin(context).Password)}</password_sha256_hex>
                  <networks><ip>{Loopback}</ip></networks>
                  <profile>reader</profile>
                  <grants><query>GRANT SELECT ON scits.*</query></grants>
                </{Reader}>
              </users>
            </clickhouse>
            """
        );
}
