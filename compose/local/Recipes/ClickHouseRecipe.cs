using System.Runtime.InteropServices;
using System.Security;
using System.Security.Cryptography;
using System.Text;
using SciTS.Core;
using SciTS.Local.Processes;

namespace SciTS.Local.Recipes;

/// <summary>The embedded engine: <c>clickhouse local</c> with its HTTP and native ports open.</summary>
internal sealed class ClickHouseRecipe : Recipe
{
    // The last statement never ends, which keeps the engine alive.
    private const string Serve =
        "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP; SELECT sleep(1) FROM system.numbers SETTINGS max_block_size=1 FORMAT Null";

    public override string Name => "clickhouse";

    public override string Bundle => "chdb";

    public override Task<Command> PrepareAsync(Site site, Func<Command, Task> run)
    {
        // The host process logs in as 'default' and cannot give a password, so that user may do nothing else.
        AtomicFile.Write(
            site.PathOf("users.xml"),
            $"""
            <clickhouse>
              <profiles><default/></profiles>
              <users>
                <default>
                  <password/>
                  <networks><ip>{Loopback}</ip></networks>
                  <profile>default</profile>
                  <grants>
                    <query>GRANT SYSTEM LISTEN ON *.*</query>
                    <query>GRANT SELECT ON system.numbers</query>
                  </grants>
                </default>
                <{User}>
                  <password_sha256_hex>{Convert.ToHexStringLower(SHA256.HashData(Encoding.UTF8.GetBytes(site.Password)))}</password_sha256_hex>
                  <networks><ip>{Loopback}</ip></networks>
                  <profile>default</profile>
                </{User}>
              </users>
            </clickhouse>
            """
        );

        // ClickHouse sizes itself to the machine. These restore a real server's defaults where the embedded engine has others.
        AtomicFile.Write(
            site.PathOf("config.xml"),
            $"""
            <clickhouse>
              <users_config>{SecurityElement.Escape(site.PathOf("users.xml"))}</users_config>
              <timezone>UTC</timezone>
              <background_pool_size>16</background_pool_size>
              <background_schedule_pool_size>512</background_schedule_pool_size>
              <background_streaming_schedule_pool_size>16</background_streaming_schedule_pool_size>
              <background_common_pool_size>8</background_common_pool_size>
              <max_server_memory_usage_to_ram_ratio>0.9</max_server_memory_usage_to_ram_ratio>
            </clickhouse>
            """
        );

        var command = new Command(
            Path.Combine(AppContext.BaseDirectory, "scits-clickhouse"),
            Path.Combine(site.Programs, "libchdb.so"),
            $"--path={site.PathOf("data")}",
            $"--config-file={site.PathOf("config.xml")}",
            "--logger.console",
            "--log-level=warning",
            $"--listen_host={Loopback}",
            $"--http_port={site.Port}",
            $"--tcp_port={site.SidePort}",
            $"--query={Serve}"
        )
        {
            Environment = new Dictionary<string, string>
            {
                ["DOTNET_ROOT"] = Path.GetFullPath(Path.Combine(RuntimeEnvironment.GetRuntimeDirectory(), "../../..")),
                ["DOTNET_EnableDiagnostics"] = "0",
            },
        };
        return Task.FromResult(command);
    }

    public override Task ProbeAsync(Site site, CancellationToken cancel) => GetAsync(site, "?query=SELECT+1", cancel);
}
