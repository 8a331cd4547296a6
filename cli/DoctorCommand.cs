using System.CommandLine;
using System.Text.Json;
using SciTS.Core.Checking;
using SciTS.Ingest;
using SciTS.Ingest.Client;
using SciTS.Ingest.Doctor;
using SciTS.Ingest.Serving;
using SciTS.Local;
using SciTS.OpcUa.Commands;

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
        command.SetAction(
            async (parsed, cancel) =>
            {
                var examination = new Examination();
                await new Terminal().ShowAsync("checking", total: 0, _ => ExamineAsync(parsed, examination, cancel));
                var findings = examination.Findings.Select(one => new
                {
                    one.Area,
                    one.Diagnosis.Severity,
                    one.Diagnosis.Finding,
                    one.Diagnosis.Remedy,
                });
                Console.WriteLine(
                    parsed.GetValue(Arguments.Json)
                        ? JsonSerializer.Serialize(new { Format = 1, findings }, StoreClient.Json)
                        : $"{examination}"
                );
                return examination.Count(Severity.Problem) > 0 ? 1 : 0;
            }
        );
        return command;
    }

    private static async Task ExamineAsync(ParseResult parsed, Examination examination, CancellationToken cancel)
    {
        (PlatformSettings All, Checkup Store)? read = null;
        await examination.AddAsync("settings", () =>
        {
            PlatformSettings all = SettingsOptions.Read(parsed);
            ServeSettings settings = all.Store;
            read = (
                all,
                new Checkup(
                    settings,
                    LocalServers.RunningIn(
                        StoreServer.EngineName,
                        Path.Combine(settings.DataFolder, StoreServer.EngineName)
                    )
                )
            );
            return
            [
                Diagnosis.Ok(
                    all.File is null ? "There is no scits.yaml, so the defaults hold." : $"{all.File} is valid."
                ),
                .. read.Value.Store.Settings(),
                .. BridgeChecks.Settings(all.Servers),
            ];
        });
        if (read is var (platform, store))
        {
            await examination.AddAsync("disk", store.Disk);
            await examination.AddAsync("clock", () => store.ClockAsync(cancel));
            await examination.AddAsync("clickhouse", () => store.ClickHouseAsync(cancel));
            await examination.AddAsync("spool", store.Spool);
            await examination.AddAsync("certificates", () =>
                store
                    .Certificates()
                    .Concat(BridgeChecks.Certificates(platform.Servers, platform.Store.DataFolder))
                    .DefaultIfEmpty(Diagnosis.Ok("None is used."))
            );
        }
    }
}
