using System.IO.Compression;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Files;
using SciTS.Store.Schemas;

namespace SciTS.Store.Backup;

/// <summary>A backup on disk, all of whose checksums have been verified.</summary>
public sealed class BackupFile : IDisposable
{
    // The manifest and the certificates are read into memory.
    private const int MaxSmallEntryBytes = 64 << 20;

    private readonly ZipArchive zip;

    private BackupFile(ZipArchive zip, Manifest manifest)
    {
        this.zip = zip;
        Manifest = manifest;
    }

    public Manifest Manifest { get; }

    public long Bytes => Manifest.Parts.Sum(part => part.Bytes);

    /// <summary>Saves a backup. The file gets its name only once it is whole, verified and on disk.</summary>
    /// <param name="download">Writes the backup's bytes.</param>
    public static async Task<Manifest> SaveAsync(
        string path,
        Func<Stream, Task> download,
        IDisplay display,
        CancellationToken cancel
    )
    {
        if (Path.Exists(path))
        {
            throw new InputException($"{path} is already there.", "Give a new name: a backup never replaces one.");
        }

        string folder = Path.GetDirectoryName(Path.GetFullPath(path))!;
        if (!Directory.Exists(folder))
        {
            throw new InputException($"There is no folder {folder}.", "Make it, or give another path.");
        }

        string temporaryPath = $"{path}.{Environment.ProcessId}.partial";
        try
        {
            await WritePrivateFileAsync(temporaryPath, download, cancel);
            using BackupFile verified = await OpenAsync(temporaryPath, display, cancel);
            File.Move(temporaryPath, path, overwrite: false);
            FileSync.SyncFolder(folder);
            return verified.Manifest;
        }
        finally
        {
            File.Delete(temporaryPath);
        }
    }

    /// <summary>Reads all of the file, to verify it.</summary>
    /// <exception cref="InputException">It is no backup, a damaged one, or a later version's.</exception>
    public static async Task<BackupFile> OpenAsync(string path, IDisplay display, CancellationToken cancel)
    {
        if (!File.Exists(path))
        {
            throw new InputException($"There is no file '{path}'.", "Give the file that 'scits backup' wrote.");
        }

        ZipArchive? zip = null;
        try
        {
            zip = await ZipFile.OpenReadAsync(path, cancel);
            var backup = new BackupFile(zip, await ReadManifestAsync(zip, path, cancel));
            await display.ShowProgressAsync("checking", backup.Bytes, progress => backup.VerifyAsync(progress, cancel));

            // The backup owns it from here on.
            zip = null;
            return backup;
        }
        catch (Exception error) when (error is InvalidDataException or JsonException)
        {
            throw new InputException(
                $"{path} is not a whole backup of SciTS: {error.Message}",
                "Copy it again, or use another."
            );
        }
        finally
        {
            zip?.Dispose();
        }
    }

    public Task<Stream> ReadAsync(BackupPart part, CancellationToken cancel)
    {
        ZipArchiveEntry entry = zip.GetEntry(part.Name)
            ?? throw new InvalidDataException($"It lacks {Printable.Quote(part.Name)}.");
        return entry.OpenAsync(cancel);
    }

    public void Dispose() => zip.Dispose();

    private static async Task WritePrivateFileAsync(string path, Func<Stream, Task> write, CancellationToken cancel)
    {
        var options = new FileStreamOptions
        {
            Mode = FileMode.Create,
            Access = FileAccess.Write,
            UnixCreateMode = UnixFileMode.UserRead | UnixFileMode.UserWrite,
        };
        await using var file = new FileStream(path, options);
        await write(file);
        await file.FlushAsync(cancel);
        FileSync.Sync(file.SafeFileHandle);
    }

    private static async Task<Manifest> ReadManifestAsync(ZipArchive zip, string path, CancellationToken cancel)
    {
        if (zip.GetEntry(Manifest.EntryName) is not { Length: <= MaxSmallEntryBytes } entry)
        {
            throw new InvalidDataException($"It has no {Manifest.EntryName}.");
        }

        // The versions are read first, because a later format's manifest may have another shape.
        await using Stream text = await entry.OpenAsync(cancel);
        JsonElement json = await JsonSerializer.DeserializeAsync<JsonElement>(text, ApiJson.Options, cancel);
        Versions versions = json.Deserialize<Versions>(ApiJson.Options)
            ?? throw new InvalidDataException("Its manifest is empty.");
        if (versions.Format > Manifest.CurrentFormat || versions.Schema > Migration.Newest)
        {
            throw new InputException($"{path} was written by a newer SciTS.", "Restore it with that version.");
        }

        Manifest manifest = json.Deserialize<Manifest>(ApiJson.Options)!;
        if (!manifest.Parts.All(part => IsExpected(part, manifest)) || !Timestamps.TryParse(manifest.Taken, out _))
        {
            throw new InvalidDataException("Its manifest names what no backup has.");
        }

        return manifest;
    }

    // The names of the parts become those of files and tables.
    private static bool IsExpected(BackupPart part, Manifest manifest)
    {
        if (part.Table is not null)
        {
            return Schema.Tables.Contains(part.Table) && part.Shard >= 1 && part.Shard <= manifest.Shards;
        }

        return part.IsSpoolFile() || (part.IsCertificate() && part.Bytes <= MaxSmallEntryBytes);
    }

    private async Task VerifyAsync(Action<long> progress, CancellationToken cancel)
    {
        long bytesDone = 0;
        void Advance(int length)
        {
            bytesDone += length;
            progress(bytesDone);
        }

        foreach (BackupPart part in Manifest.Parts)
        {
            await using Stream entry = await ReadAsync(part, cancel);
            (long bytes, string sha256) = await entry
                .ReadChunksAsync(part.Bytes + 1, cancel)
                .CopyToAsync(Stream.Null, Advance, cancel);
            if (bytes != part.Bytes || sha256 != part.Sha256)
            {
                throw new InvalidDataException($"{Printable.Quote(part.Name)} does not have its checksum.");
            }
        }
    }

    private sealed record Versions(int Format, int Schema = 0);
}
