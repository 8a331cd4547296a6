using Microsoft.Extensions.Hosting;

namespace SciTS.Server.Hosting;

/// <summary>Runs a function until the host stops it. An exception stops the server.</summary>
internal sealed class Loop(Func<CancellationToken, Task> run) : BackgroundService
{
    protected override Task ExecuteAsync(CancellationToken stoppingToken) => run(stoppingToken);
}
