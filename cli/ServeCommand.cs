using System.CommandLine;
using SciTS.Server.Hosting;
using SciTS.Server.Settings;
using SciTS.Services;

namespace SciTS.Cli;

internal static class ServeCommand
{
    public const string Name = "serve";

    public static Command Create()
    {
        var command = new Command(Name, "Run the store and record the OPC UA servers, until SIGTERM or Ctrl-C.")
        {
            SettingsOptions.Config,
            SettingsOptions.DataFolder,
            SettingsOptions.Listen,
        };
        command.SetAction(RunAsync);
        return command;
    }

    private static Task RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        PlatformSettings settings = SettingsOptions.Read(parsed);
        if (parsed.GetValue(SettingsOptions.Listen) is { } listen)
        {
            settings = settings with { Serve = settings.Serve with { Listen = listen } };
        }

        return ServeProgram.RunAsync(settings, new LocalServers(), cancel);
    }
}
