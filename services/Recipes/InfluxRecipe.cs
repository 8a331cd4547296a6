using System.Net;
using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Services.Processes;

namespace SciTS.Services.Recipes;

/// <summary>InfluxDB 1.x, with the cache sizes of the SciTS paper.</summary>
internal sealed class InfluxRecipe : Recipe
{
    public override string Name => "influxdb";

    public override Task<ProcessSpec> PrepareAsync(ServerContext context, Func<ProcessSpec, Task> run)
    {
        DurableFile.Write(
            context.PathOf("influxdb.conf"),
            $"""
            reporting-enabled = false
            bind-address = "{Loopback}:{context.SidePort}"

            [meta]
              dir = "meta"

            [data]
              dir = "data"
              wal-dir = "wal"
              wal-fsync-delay = "0s"
              cache-max-memory-size = "1g"
              cache-snapshot-memory-size = "100m"
              # Moves a finished load from the write-ahead log into its compressed files, where queries find old data.
              cache-snapshot-write-cold-duration = "2s"
              max-series-per-database = 0
              max-values-per-tag = 0
              query-log-enabled = false

            [coordinator]
              # Clients set their own limit.
              write-timeout = "1h"

            [monitor]
              store-enabled = false

            [http]
              bind-address = "{Loopback}:{context.Port}"
              auth-enabled = true
              log-enabled = false
              pprof-enabled = false
              max-body-size = 0

            [logging]
              level = "warn"
              suppress-logo = true
            """
        );
        return Task.FromResult(
            new ProcessSpec(
                Path.Combine(context.Programs, "usr/bin/influxd"),
                "run",
                "-config",
                context.PathOf("influxdb.conf")
            )
        );
    }

    public override async Task ProbeAsync(ServerContext context, CancellationToken cancel)
    {
        try
        {
            await GetAsync(context, "query?q=SHOW+USERS", cancel);
        }
        catch (HttpRequestException refusal) when (refusal.StatusCode == HttpStatusCode.Forbidden)
        {
            // A new server refuses everything but the creation of its first administrator.
            using HttpClient client = HttpClients.For(Address(context));
            using var form = new FormUrlEncodedContent([
                new("q", $"CREATE USER {User} WITH PASSWORD '{context.Password}' WITH ALL PRIVILEGES"),
            ]);
            using HttpResponseMessage reply = await client.PostAsync(new Uri("query", UriKind.Relative), form, cancel);
            await GetAsync(context, "query?q=SHOW+USERS", cancel);
        }
    }
}
