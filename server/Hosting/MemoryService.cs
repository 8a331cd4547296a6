using Microsoft.Extensions.Hosting;
using SciTS.Core;
using SciTS.Server.DataFlow;
using SciTS.Store.Memory;

namespace SciTS.Server.Hosting;

/// <summary>Keeps the server's memory of the store valid. The start waits a little for it to be filled.</summary>
internal sealed class MemoryService(Pipeline pipeline) : BackgroundService
{
    private static readonly TimeSpan StartTimeout = TimeSpan.FromSeconds(10);

    private readonly MemoryKeeper keeper = new(pipeline.Memory);

    public override async Task StartAsync(CancellationToken cancellationToken)
    {
        using CancellationTokenSource timeout = cancellationToken.OrAfter(StartTimeout);
        await keeper.PrepareAsync(timeout.Token);
        await base.StartAsync(cancellationToken);
    }

    protected override Task ExecuteAsync(CancellationToken stoppingToken) => keeper.RunAsync(stoppingToken);
}
