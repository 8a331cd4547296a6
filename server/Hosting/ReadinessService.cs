using Microsoft.AspNetCore.Hosting.Server;
using Microsoft.Extensions.Hosting;
using SciTS.Core;
using SciTS.Server.Backup;
using SciTS.Server.DataFlow;

namespace SciTS.Server.Hosting;

/// <summary>
/// Ends the start, so that <c>/health</c> passes. At the stop it closes the HTTP API ahead of its turn, so that the
/// last flush has every write that was acknowledged.
/// </summary>
internal sealed class ReadinessService(Pipeline pipeline, BackupWriter backups, IServer webServer) : IHostedService
{
    private static readonly TimeSpan LastRequestsTimeout = TimeSpan.FromSeconds(5);

    public async Task StartAsync(CancellationToken cancellationToken)
    {
        await backups.DropLeftoversAsync(cancellationToken);
        pipeline.HasStarted = true;
    }

    public async Task StopAsync(CancellationToken cancellationToken)
    {
        using CancellationTokenSource timeout = cancellationToken.OrAfter(LastRequestsTimeout);
        await webServer.StopAsync(timeout.Token);
    }
}
