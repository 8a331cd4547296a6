using System.IO.Compression;
using System.Net.Sockets;
using System.Text.Json;
using SciTS.Core;
using SciTS.Ingest.Client;
using SciTS.Ingest.Http;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Backup;

/// <summary>A backup on disk, all of whose checksums have been found right.</summary>
public sealed class BackupFile : IDisposable
{
    private const int ManifestBytes = 64 << 20;

    private static readonly TimeSpan TellEvery = TimeSpan.FromSeconds(10);

    private readonly ZipArchive zip;

    private BackupFile(ZipArchive zip, Manifest manifest)
    {
        this.zip = zip;
        Manifest = manifest;
    }

    public Manifest Manifest { get; }

    public long Bytes => Manifest.Parts.Sum(part => part.Bytes);

    /// <summary>The file gets its name only once it is whole, checked and on disk.</summary>
    public static async Task<Manifest> FetchAsync(
        StoreClient store,
        string path,
        bool spoolOnly,
        IDisplay display,
        CancellationToken cancel
    )
    {
        string folder = Path.GetDirectoryName(Path.GetFullPath(path))!;
        if (Path.Exists(path) || !Directory.Exists(folder))
        {
            throw Path.Exists(path)
                ? new InputException($"{path} is already there.", "Give a new name: a backup never replaces one.")
                : new InputException($"There is no folder {folder}.", "Make it, or give another path.");
        }

        string draft = $"{path}.{Environment.ProcessId}.partial";
        try
        {
            string route = spoolOnly ? $"{Routes.Backup}?spool_only=true" : Routes.Backup;
            await DownloadAsync(store, route, draft, display, cancel);
            using BackupFile whole = await OpenAsync(draft, display, cancel);
            File.Move(draft, path, overwrite: false);
            FileSync.SyncFolder(folder);
            return whole.Manifest;
        }
        finally
        {
            File.Delete(draft);
        }
    }

    /// <summary>Reads all of it.</summary>
    /// <exception cref="InputException">It is no backup, a damaged one, or a later version's.</exception>
    public static async Task<BackupFile> OpenAsync(string path, IDisplay display, CancellationToken cancel)
    {
        ZipArchive? zip = null;
        try
        {
            if (!File.Exists(path))
            {
                throw new InputException($"There is no file '{path}'.", "Give the file that 'scits backup' wrote.");
            }

            zip = await ZipFile.OpenReadAsync(path, cancel);
            var backup = new BackupFile(zip, await ReadManifestAsync(zip, path, cancel));
            await display.ShowAsync("checking", backup.Bytes, progress => backup.CheckAsync(progress, cancel));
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

    public void Dispose() => zip.Dispose();

    internal Task<Stream> ReadAsync(BackupPart part, CancellationToken cancel) =>
        (
            zip.GetEntry(part.Name) ?? throw new InvalidDataException($"It lacks {Printable.Quote(part.Name)}.")
        ).OpenAsync(cancel);

    private static async Task DownloadAsync(
        StoreClient store,
        string route,
        string path,
        IDisplay display,
        CancellationToken cancel
    )
    {
        var options = new FileStreamOptions
        {
            Mode = FileMode.Create,
            Access = FileAccess.Write,
            UnixCreateMode = UnixFileMode.UserRead | UnixFileMode.UserWrite,
        };
        await using var file = new FileStream(path, options);
        using HttpResponseMessage reply = await store.SendAsync(HttpMethod.Post, route, body: null, cancel);
        Stream body = await reply.Content.ReadAsStreamAsync(cancel);
        long bytes = 0;
        await using var telling = new Timer(
            _ => display.Say($"backing up: {Volatile.Read(ref bytes) / 1e6:0} MB so far"),
            null,
            TellEvery,
            TellEvery
        );
        try
        {
            await body.PiecesAsync(long.MaxValue, cancel)
                .CopyAsync(file, length => Interlocked.Add(ref bytes, length), cancel);
        }
        catch (IOException error) when (error is HttpIOException || error.InnerException is SocketException)
        {
            throw new RunException(
                "The store broke the backup off.",
                "Its log has the cause. Nothing was kept; run the backup again."
            );
        }

        await file.FlushAsync(cancel);
        FileSync.Sync(file.SafeFileHandle);
    }

    private static async Task<Manifest> ReadManifestAsync(ZipArchive zip, string path, CancellationToken cancel)
    {
        if (zip.GetEntry(Manifest.EntryName) is not { Length: <= ManifestBytes } found)
        {
            throw new InvalidDataException($"It has no {Manifest.EntryName}.");
        }

        ZipArchiveEntry entry = found;
        await using Stream text = await entry.OpenAsync(cancel);
        JsonElement json = await JsonSerializer.DeserializeAsync<JsonElement>(text, ApiJson.Options, cancel);
        if (
            json.Deserialize<Versions>(ApiJson.Options) is { } versions
            && (versions.Format > Manifest.CurrentFormat || versions.Schema > Migration.Newest)
        )
        {
            throw new InputException($"{path} was written by a newer SciTS.", "Restore it with that version.");
        }

        Manifest manifest = json.Deserialize<Manifest>(ApiJson.Options)
            ?? throw new InvalidDataException("Its manifest is empty.");

        // Its names become files' and tables'.
        bool IsOurs(BackupPart part)
        {
            if (part.Table is null)
            {
                return part.Name == BackupPart.SpoolFolder + Path.GetFileName(part.Name)
                    || (Certificates.IsPartName(part.Name) && part.Bytes <= ManifestBytes);
            }

            return Schema.Tables.Contains(part.Table) && part.Shard >= 1 && part.Shard <= manifest.Shards;
        }
        if (manifest.Parts.All(IsOurs) && Timestamps.TryParse(manifest.Taken, out _))
        {
            return manifest;
        }

        throw new InvalidDataException("Its manifest names what no backup has.");
    }

    private async Task CheckAsync(Action<long> progress, CancellationToken cancel)
    {
        long done = 0;
        foreach (BackupPart part in Manifest.Parts)
        {
            await using Stream entry = await ReadAsync(part, cancel);
            if (
                await entry
                    .PiecesAsync(part.Bytes + 1, cancel)
                    .CopyAsync(Stream.Null, length => progress(done += length), cancel) != (part.Bytes, part.Sha256)
            )
            {
                throw new InvalidDataException($"{Printable.Quote(part.Name)} does not have its checksum.");
            }
        }
    }

    private sealed record Versions(int Format, int Schema = 0);
}
