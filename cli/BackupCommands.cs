using System.CommandLine;
using SciTS.Core;
using SciTS.Ingest;
using SciTS.Ingest.Backup;
using SciTS.Ingest.Client;
using SciTS.Local;

namespace SciTS.Cli;

internal static class BackupCommands
{
    private static readonly Terminal Terminal = new();

    public static Command CreateBackup()
    {
        Argument<string> file = new Argument<string>("FILE")
        {
            Description = "A new file, or a folder in which one is named by the time.",
            DefaultValueFactory = _ => ".",
        }.RefusingOptions();
        var command = new Command("backup", "Copy a running store into one checked file: samples, rollups, catalog, gaps and the unsent spool.")
        {
            file,
            StoreOptions.Url,
            StoreOptions.TokenFile,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                using StoreClient store = StoreOptions.Connect(parsed);
                string given = parsed.GetRequiredValue(file);
                string path =
                    Directory.Exists(given) || given.EndsWith('/') ? Path.Join(given, $"scits-{DateTime.UtcNow:yyyyMMdd'T'HHmmss'Z'}.zip") : given;
                Describe(await BackupFile.FetchAsync(store, path, Terminal, cancel), path);
                Console.WriteLine(path);
            }
        );
        return command;
    }

    public static Command CreateRestore()
    {
        Argument<string> file = new Argument<string>("FILE") { Description = "What 'scits backup' wrote." }.RefusingOptions();
        var dryRun = new Option<bool>("--dry-run") { Description = "Check the file, and restore nothing." };
        var command = new Command("restore", "Make a store from a backup, in a new folder and an empty database.")
        {
            file,
            SettingsOptions.Config,
            SettingsOptions.DataFolder,
            dryRun,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                ServeSettings settings = SettingsOptions.Read(parsed).Store;
                using BackupFile backup = await BackupFile.OpenAsync(parsed.GetRequiredValue(file), Terminal, cancel);
                Describe(backup.Manifest, parsed.GetRequiredValue(file));
                if (parsed.GetValue(dryRun))
                {
                    Terminal.Say("This was a dry run: it checked the file, and not the folder or the database.");
                    return;
                }

                await new Restoration(backup, settings, Terminal).RunAsync(new LocalServers(), cancel);
                Terminal.Say($"Restored into {settings.DataFolder}. Start 'scits serve' there: it records the time since the backup as a gap.");
            }
        );
        return command;
    }

    private static void Describe(Manifest manifest, string path)
    {
        Terminal.Say($"{path} is whole, and has all that was acknowledged before {manifest.Taken} ({new FileInfo(path).Length / 1e6:0.0} MB).");
        manifest.Notes.ToList().ForEach(note => Terminal.Say(Printable.Of(note)));
    }
}
