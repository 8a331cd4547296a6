using Microsoft.Extensions.DependencyInjection;
using SciTS.Core;
using SciTS.Server.Hosting;
using SciTS.Server.Settings;
using SciTS.Services;

namespace SciTS.IntegrationTests.Server;

public sealed class HostTests
{
    [Fact]
    public async Task A_part_that_lets_a_timeout_escape_ends_the_server_with_an_error()
    {
        using var folder = new TempFolder();
        var settings = new ServeSettings { DataFolder = folder.Path, Listen = new(System.Net.IPAddress.Loopback, 0) };
        var timeout = new TaskCompletionSource();
        await using ScitsServer server = await ScitsServer.StartAsync(
            settings,
            new LocalServers(),
            new CapturedLog().Factory,
            services => services.AddHostedService(_ => new Loop(_ => timeout.Task)),
            default
        );

        timeout.SetCanceled();

        RunException error = await Assert.ThrowsAsync<RunException>(() => server.WaitForStopRequestAsync(default));
        Assert.Contains("timeout", error.Problem);
    }
}
