using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using SciTS.Server.DataFlow;

namespace SciTS.Server.Hosting;

/// <summary>
/// Gives the drains a few seconds: at the start for an engine that is late, and at the stop for the last samples.
/// </summary>
internal sealed class FlushService(Pipeline pipeline, ILogger logger) : IHostedService
{
    private static readonly TimeSpan LateEngineTimeout = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan LastBlocksTimeout = TimeSpan.FromSeconds(4);

    public async Task StartAsync(CancellationToken cancellationToken)
    {
        if (pipeline.Engine is not null && pipeline.Failure is not null)
        {
            await pipeline.FlushAsync(offset: 0, LateEngineTimeout, cancellationToken);
        }
    }

    public async Task StopAsync(CancellationToken cancellationToken)
    {
        if (!pipeline.HasStarted)
        {
            return;
        }

        bool isFlushed =
            pipeline.Failure is null
            && await pipeline.FlushAsync(pipeline.Spool.End, LastBlocksTimeout, cancellationToken);
        if (!isFlushed)
        {
            logger.SamplesStayInSpool(pipeline.Spool.UnsentSamples);
        }
    }
}
