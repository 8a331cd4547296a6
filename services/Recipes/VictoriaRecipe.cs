using SciTS.Core.Files;
using SciTS.Services.Processes;

namespace SciTS.Services.Recipes;

/// <summary>A single VictoriaMetrics, with its defaults for writing and caching.</summary>
internal sealed class VictoriaRecipe : Recipe
{
    public override string Name => "victoriametrics";

    public override string Bundle => "victoria";

    public override Task<ProcessSpec> PrepareAsync(ServerContext context, Func<ProcessSpec, Task> run)
    {
        // Every user of the machine can read a command line.
        DurableFile.Write(context.PathOf("password"), context.Password, secret: true);
        return Task.FromResult(
            new ProcessSpec(
                Path.Combine(context.Programs, "usr/bin/victoria-metrics"),
                $"-storageDataPath={context.PathOf("data")}",
                $"-httpListenAddr={Loopback}:{context.Port}",
                $"-httpAuth.username={User}",
                $"-httpAuth.password=file://{context.PathOf("password")}",
                // By default it drops samples that are older than a month, and hides the last 30 s from queries.
                "-retentionPeriod=100y",
                "-search.latencyOffset=0s",
                "-loggerLevel=WARN"
            )
        );
    }

    public override Task ProbeAsync(ServerContext context, CancellationToken cancel) =>
        GetAsync(context, "api/v1/query?query=1", cancel);
}
