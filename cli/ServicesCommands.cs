using System.CommandLine;
using System.Text.Json;
using SciTS.Core.Charts;
using SciTS.Core.Files;
using SciTS.Services;

namespace SciTS.Cli;

internal static class ServicesCommands
{
    public static Command Create() =>
        new("services", "Run database servers and Glances on this machine, without Docker.")
        {
            Verb("up", "Start servers, and leave them running.", (services, cancel) => services.UpAsync(cancel)),
            Verb("down", "Stop servers. Their data stays.", (services, _) => services.DownAsync()),
            Verb("status", "Show which servers answer, and where.", (_, _) => Task.CompletedTask),
        };

    private static Command Verb(string name, string description, Func<ServiceGroup, CancellationToken, Task> act)
    {
        Argument<string[]> names = new Argument<string[]>("NAME")
        {
            Description = $"{string.Join(", ", LocalServers.Names)}. Default: all.",
        }.RefusingOptions();
        Option<string> dataFolder = Arguments.Text(
            "--data-dir",
            "DIR",
            "Where the servers keep their data. Default: ~/.local/share/scits/services."
        );
        var json = new Option<bool>("--json")
        {
            Description = """Print {"NAME": "URL"} for those that are up. These URLs hold the passwords.""",
        };
        var command = new Command(name, description) { names, dataFolder, json };
        command.SetAction(
            async (parsed, cancel) =>
            {
                var services = new ServiceGroup(
                    parsed.GetValue(dataFolder) ?? UserFolders.Data("services"),
                    parsed.GetValue(names) ?? [],
                    new Terminal().Say
                );
                await act(services, cancel);
                ServiceStatus[] all = await services.StatusAsync(cancel);
                if (parsed.GetValue(json))
                {
                    PrintJson(all);
                }
                else
                {
                    PrintTable(all);
                }

                return all.Any(one => one.State == ServiceState.Unresponsive) ? 1 : 0;
            }
        );
        return command;
    }

    private static void PrintJson(ServiceStatus[] services)
    {
        Dictionary<string, string> urls = services
            .Where(service => service.State == ServiceState.Up)
            .ToDictionary(service => service.Name, service => service.Address!.ToUrlWithPassword());
        Console.WriteLine(JsonSerializer.Serialize(urls));
    }

    private static void PrintTable(ServiceStatus[] services)
    {
        List<IReadOnlyList<Cell>> rows = [];
        foreach (ServiceStatus service in services)
        {
            rows.Add([service.Name, service.State.ToString().ToLowerInvariant(), service.Address?.ToString() ?? ""]);
        }

        Terminal.Print(new TextTable(["Service", "State", "URL (--json adds the password)"], rows, TextColumns: 3));
    }
}
