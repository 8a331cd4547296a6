using Microsoft.Extensions.Hosting;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;

namespace SciTS.Server.Hosting;

/// <summary>Takes one shard's samples from the spool to ClickHouse. The start waits for its first attempt.</summary>
internal sealed class DrainService(Pipeline pipeline, Shard shard, ServeSettings settings) : BackgroundService
{
    private readonly bool isFirstStart = !pipeline.Spool.HasEverSent;

    public override async Task StartAsync(CancellationToken cancellationToken)
    {
        // At the very first start, a refused login is most likely a mistake in the settings. Later it is an outage.
        Exception? failure = await shard.Drain.TryStepAsync(cancellationToken);
        if (isFirstStart && pipeline.Engine is null && ClickHouseErrors.IsLoginRefusal(failure))
        {
            throw new InputException(
                $"ClickHouse at {shard.Connection.Address} refuses the login: {shard.Connection.Failure}",
                $"Check the user and password. The user needs every right on the database '{settings.Database}'."
            );
        }

        await base.StartAsync(cancellationToken);
    }

    protected override Task ExecuteAsync(CancellationToken stoppingToken) => shard.Drain.RunAsync(stoppingToken);
}
