using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.OpcUa;
using SciTS.Server.Settings;

namespace SciTS.Server.Hosting;

/// <summary>Follows the settings file, and hands its OPC UA servers to the bridge. Other keys take a restart.</summary>
internal sealed class SettingsReloader(PlatformSettings initial, Bridge bridge, ILogger logger) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stoppingToken)
    {
        if (initial.File is { } file)
        {
            await SettingsWatch.FollowAsync(file, initial.Text, text => Apply(file, text), Refuse, stoppingToken);
        }
    }

    private void Apply(string file, string text)
    {
        var changed = PlatformSettings.Parse(text, file);
        bridge.Apply(changed.OpcUaServers);
        List<string> waiting = initial.KeysThatNeedRestart(changed);
        if (waiting.Count > 0)
        {
            logger.SettingsNeedRestart(file, Printable.List(waiting));
        }
        else
        {
            logger.SettingsReloaded(file);
        }
    }

    private void Refuse(InputException error)
    {
        bridge.Refuse(error);
        logger.SettingsRefused(error.Problem, error.Remedy);
    }
}
