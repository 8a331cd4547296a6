using System.CommandLine;
using SciTS.Client;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Server.Backup;
using SciTS.Server.Settings;
using SciTS.Services;
using SciTS.Store.Backup;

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
        var spoolOnly = new Option<bool>("--spool-only")
        {
            Description =
                "Leave the tables out. Without this, that is done only while ClickHouse is away, with exit 1.",
        };
        var command = new Command(
            "backup",
            "Copy a running store into one checked file: its tables, the unsent spool and the OPC UA certificates."
        )
        {
            file,
            StoreOptions.Url,
            StoreOptions.TokenFile,
            spoolOnly,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                using StoreClient store = StoreOptions.Connect(parsed);
                string path = PathOfBackup(parsed.GetRequiredValue(file));
                await BackUpAsync(store, path, parsed.GetValue(spoolOnly), cancel);
            }
        );
        return command;
    }

    public static Command CreateRestore()
    {
        Argument<string> file = new Argument<string>("FILE")
        {
            Description = "What 'scits backup' wrote.",
        }.RefusingOptions();
        var dryRun = new Option<bool>("--dry-run") { Description = "Check the file, and restore nothing." };
        var newKey = new Option<bool>("--new-key")
        {
            Description = "Do without the OPC UA key, if the write token that encrypts it is lost.",
        };
        var command = new Command("restore", "Make a store from a backup, in a new folder and an empty database.")
        {
            file,
            SettingsOptions.Config,
            SettingsOptions.DataFolder,
            dryRun,
            newKey,
        };
        command.SetAction(
            async (parsed, cancel) =>
            {
                ServeSettings settings = SettingsOptions.Read(parsed).Serve;
                using BackupFile backup = await BackupFile.OpenAsync(parsed.GetRequiredValue(file), Terminal, cancel);
                Describe(backup.Manifest, parsed.GetRequiredValue(file));
                if (parsed.GetValue(dryRun))
                {
                    Terminal.Say("This was a dry run: it checked the file, and not the folder or the database.");
                    return;
                }

                var restoration = new Restoration(backup, settings, Terminal) { NewKey = parsed.GetValue(newKey) };
                await restoration.RunAsync(new LocalServers(), cancel);
                Terminal.Say(
                    $"Restored into {settings.DataFolder}. Start 'scits serve' there: "
                        + "it records the time since the backup as a gap."
                );
                if (!backup.Manifest.SpoolOnly)
                {
                    Terminal.Say(
                        "If you have a later backup of the spool alone, "
                            + "restore it into the same folder before that start."
                    );
                }
            }
        );
        return command;
    }

    private static string PathOfBackup(string fileOrFolder)
    {
        bool isFolder = Directory.Exists(fileOrFolder) || fileOrFolder.EndsWith('/');
        if (!isFolder)
        {
            return fileOrFolder;
        }

        return Path.Join(fileOrFolder, $"scits-{DateTime.UtcNow:yyyyMMdd'T'HHmmss'Z'}.zip");
    }

    private static async Task BackUpAsync(StoreClient store, string path, bool spoolOnly, CancellationToken cancel)
    {
        try
        {
            Task DownloadAsync(Stream file) => store.DownloadBackupAsync(file, spoolOnly, Terminal, cancel);
            Describe(await BackupFile.SaveAsync(path, DownloadAsync, Terminal, cancel), path);
            Console.WriteLine(path);
        }
        catch (RefusedException refusal) when (refusal.Cause == Refusal.StoreAway && !spoolOnly)
        {
            // The spool is then the only copy of the newest samples. A script must not take it for a full backup.
            await BackUpAsync(store, path, spoolOnly: true, cancel);
            throw new RunException(
                $"Only the spool and the certificates were saved. {refusal.Problem}",
                "Keep your last full backup too, and make another once ClickHouse is back."
            );
        }
    }

    private static void Describe(Manifest manifest, string path)
    {
        string content = manifest.SpoolOnly
            ? "no tables, only what ClickHouse lacked at"
            : "all that was acknowledged before";
        Terminal.Say(
            $"{path} is whole, and has {content} {manifest.Taken} ({new FileInfo(path).Length / 1e6:0.0} MB)."
        );
        foreach (string note in manifest.Notes)
        {
            Terminal.Say(Printable.Escape(note));
        }
    }
}
