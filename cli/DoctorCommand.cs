using System.CommandLine;
using System.Text.Json;
using SciTS.Core.Api;
using SciTS.Core.Checking;
using SciTS.Core.Servers;
using SciTS.Server.Doctor;
using SciTS.Server.Settings;
using SciTS.Services;

namespace SciTS.Cli;

internal static class DoctorCommand
{
    public static Command Create()
    {
        var command = new Command(
            "doctor",
            "Check the settings, disk, clock, ClickHouse, spool and certificates. It changes nothing. "
                + "Exit 1 for a problem."
        )
        {
            SettingsOptions.Config,
            SettingsOptions.DataFolder,
            Arguments.Json,
        };
        command.SetAction(RunAsync);
        return command;
    }

    private static async Task<int> RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        var report = new DoctorReport();
        await new Terminal().ShowProgressAsync("checking", total: 0, _ => CheckAsync(parsed, report, cancel));
        Console.WriteLine(parsed.GetValue(Arguments.Json) ? ToJson(report) : report.ToString());
        return report.Count(Severity.Problem) > 0 ? 1 : 0;
    }

    private static async Task CheckAsync(ParseResult parsed, DoctorReport report, CancellationToken cancel)
    {
        // Settings that cannot be read are the only finding, because every other check needs them.
        Checkup? checkup = null;
        await report.AddAsync("settings", () =>
        {
            PlatformSettings settings = SettingsOptions.Read(parsed);
            ServerAddress? engine = LocalServers.RunningIn(ServeSettings.EngineName, settings.Serve.EngineFolder);
            checkup = new Checkup(settings.Serve, settings.OpcUaServers, engine);
            return
            [
                Diagnosis.Ok(
                    settings.File is null
                        ? "There is no scits.yaml, so the defaults hold."
                        : $"{settings.File} is valid."
                ),
            ];
        });
        if (checkup is not null)
        {
            await checkup.RunAsync(report, cancel);
        }
    }

    private static string ToJson(DoctorReport report)
    {
        var findings = report.Findings.Select(finding => new
        {
            finding.Area,
            finding.Diagnosis.Severity,
            finding.Diagnosis.Finding,
            finding.Diagnosis.Remedy,
        });
        return JsonSerializer.Serialize(new { Format = 1, findings }, ApiJson.Options);
    }
}
