using System.IO.Compression;
using System.Text.Json;
using SciTS.Core.Api;
using SciTS.Core.Files;
using SciTS.Store.Schemas;

namespace SciTS.Store.Backup;

/// <summary>
/// Writes a backup's ZIP file to a stream. It is not disposable, because disposing the archive after a failure would
/// end the file as if it were whole.
/// </summary>
public sealed class BackupArchive
{
    private readonly ZipArchive zip;
    private readonly List<BackupPart> parts = [];

    private BackupArchive(ZipArchive zip) => this.zip = zip;

    public IReadOnlyList<BackupPart> Parts => parts;

    public static async Task<BackupArchive> BeginAsync(Stream output, CancellationToken cancel) =>
        new(
            await ZipArchive.CreateAsync(
                output,
                ZipArchiveMode.Create,
                leaveOpen: true,
                entryNameEncoding: null,
                cancel
            )
        );

    public async Task AddFileAsync(string name, IEnumerable<ReadOnlyMemory<byte>> chunks, CancellationToken cancel) =>
        parts.Add(await WriteEntryAsync(name, chunks.ToAsyncEnumerable(), CompressionLevel.Fastest, cancel));

    /// <param name="shard">Counted from 1.</param>
    public async Task AddTablesAsync(TableSnapshot snapshot, int shard, CancellationToken cancel)
    {
        foreach (string table in Schema.Tables)
        {
            foreach ((string partition, long rows) in await snapshot.PartitionsAsync(table, cancel))
            {
                // ClickHouse has compressed the rows already.
                async Task AddPartitionAsync(IAsyncEnumerable<ReadOnlyMemory<byte>> chunks)
                {
                    string name = $"shard-{shard}/{table}/{partition}.native.zst";
                    BackupPart part = await WriteEntryAsync(name, chunks, CompressionLevel.NoCompression, cancel);
                    parts.Add(part with { Shard = shard, Table = table, Rows = rows });
                }

                await snapshot.ExportAsync(table, partition, AddPartitionAsync, cancel);
            }
        }
    }

    public async Task EndAsync(Manifest manifest, CancellationToken cancel)
    {
        await using (Stream entry = await zip.CreateEntry(Manifest.EntryName).OpenAsync(cancel))
        {
            await JsonSerializer.SerializeAsync(entry, manifest, ApiJson.Options, cancel);
        }

        await zip.DisposeAsync();
    }

    private async Task<BackupPart> WriteEntryAsync(
        string name,
        IAsyncEnumerable<ReadOnlyMemory<byte>> chunks,
        CompressionLevel compression,
        CancellationToken cancel
    )
    {
        await using Stream entry = await zip.CreateEntry(name, compression).OpenAsync(cancel);
        (long bytes, string sha256) = await chunks.CopyToAsync(entry, progress: null, cancel);
        return new BackupPart(name, bytes, sha256);
    }
}
