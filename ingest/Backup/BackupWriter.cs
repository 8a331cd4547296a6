using System.IO.Compression;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Http;
using SciTS.Ingest.Serving;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Backup;

/// <summary>
/// Writes a running store as a ZIP file. It holds the drains back while it freezes the tables and the spool, so that
/// each sample is in just one of the two. Writes go on into the spool meanwhile.
/// </summary>
internal sealed class BackupWriter(Pipeline pipeline, ServeSettings settings)
{
    private static readonly TimeSpan FreezeLimit = TimeSpan.FromMinutes(5);
    private static readonly TimeSpan DropLimit = TimeSpan.FromSeconds(30);

    private int running;

    /// <exception cref="RefusedException">Another backup is under way, or ClickHouse is away.</exception>
    public async Task WriteAsync(Stream output, bool mayHavePlainKey, CancellationToken cancel)
    {
        if (Interlocked.Exchange(ref running, 1) == 1)
        {
            throw new RefusedException(
                Refusal.Busy,
                "Another backup of this store is under way.",
                "Wait for it to end."
            );
        }

        try
        {
            foreach (Shard shard in pipeline.Shards)
            {
                if (shard.Store.Open is null || !await shard.Store.AnswersAsync(cancel))
                {
                    throw new RefusedException(
                        Refusal.StoreAway,
                        pipeline.Away().Problem,
                        "Ask again later, or save the spool alone, with spool_only=true."
                    );
                }
            }

            await WriteFrozenAsync([.. pipeline.Shards.Select(TablesOf)], output, mayHavePlainKey, cancel);
        }
        catch (Exception error) when (StoreConnection.IsFailure(error) && !cancel.IsCancellationRequested)
        {
            throw new RefusedException(
                Refusal.StoreAway,
                $"The backup failed. {StoreConnection.CauseOf(error)}",
                "Run 'scits doctor', and try again."
            );
        }
        finally
        {
            await DropAsync(pipeline.Shards.Where(shard => shard.Store.Open is not null), CancellationToken.None);
            running = 0;
        }
    }

    /// <summary>Needs no ClickHouse, and does not wait for a drain that hangs on one.</summary>
    public async Task WriteSpoolAsync(Stream output, bool mayHavePlainKey, CancellationToken cancel)
    {
        using var spool = new FrozenSpool();
        long taken = Timestamps.Now;
        spool.Freeze(pipeline.Disk, pipeline.Spool, pipeline.Queues);
        ZipArchive zip = await BeginAsync(output, cancel);
        List<string> notes = [];
        List<BackupPart> parts = await AddFilesAsync(
            zip,
            Certificates.Read(settings, mayHavePlainKey, notes),
            spool,
            cancel
        );
        await EndAsync(zip, ManifestOf(taken, parts, notes) with { SpoolOnly = true }, cancel);
    }

    /// <summary>
    /// Frozen tables keep files that the real ones have merged away. What cannot be dropped now is at the next backup
    /// or start.
    /// </summary>
    public Task DropLeftoversAsync(CancellationToken cancel) =>
        DropAsync(pipeline.Shards.Where(shard => shard.Store.Trouble is null), cancel);

    private static async Task<BackupPart> AddAsync(
        ZipArchive zip,
        string name,
        IAsyncEnumerable<ReadOnlyMemory<byte>> bytes,
        CompressionLevel packing,
        CancellationToken cancel
    )
    {
        await using Stream entry = await zip.CreateEntry(name, packing).OpenAsync(cancel);
        (long length, string hash) = await bytes.CopyAsync(entry, progress: null, cancel);
        return new BackupPart(name, length, hash);
    }

    // It is not disposed of after a failure, because that would end it as if it were whole.
    private static Task<ZipArchive> BeginAsync(Stream output, CancellationToken cancel) =>
        ZipArchive.CreateAsync(output, ZipArchiveMode.Create, leaveOpen: true, entryNameEncoding: null, cancel);

    private static async Task EndAsync(ZipArchive zip, Manifest manifest, CancellationToken cancel)
    {
        await using (Stream entry = await zip.CreateEntry(Manifest.EntryName).OpenAsync(cancel))
        {
            await JsonSerializer.SerializeAsync(entry, manifest, ApiJson.Options, cancel);
        }

        await zip.DisposeAsync();
    }

    private FrozenTables TablesOf(Shard shard) => new(shard.Store.Open!.Writer, settings);

    private async Task DropAsync(IEnumerable<Shard> shards, CancellationToken cancel)
    {
        using CancellationTokenSource limit = cancel.OrAfter(DropLimit);
        await Task.WhenAll(shards.Select(shard => TablesOf(shard).DropAsync(limit.Token)))
            .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
    }

    private async Task WriteFrozenAsync(
        FrozenTables[] shards,
        Stream output,
        bool mayHavePlainKey,
        CancellationToken cancel
    )
    {
        using var spool = new FrozenSpool();
        long taken = Timestamps.Now;
        List<string> notes = await FreezeAsync(spool, shards, cancel);

        ZipArchive zip = await BeginAsync(output, cancel);
        List<BackupPart> parts = await AddFilesAsync(
            zip,
            Certificates.Read(settings, mayHavePlainKey, notes),
            spool,
            cancel
        );
        foreach (
            (int shard, string table) in Enumerable
                .Range(1, shards.Length)
                .SelectMany(shard => Schema.Tables.Select(table => (shard, table)))
        )
        {
            foreach ((string partition, long rows) in await shards[shard - 1].PartitionsAsync(table, cancel))
            {
                async Task TakeAsync(IAsyncEnumerable<ReadOnlyMemory<byte>> packed)
                {
                    string name = $"shard-{shard}/{table}/{partition}.native.zst";
                    BackupPart part = await AddAsync(zip, name, packed, CompressionLevel.NoCompression, cancel);
                    parts.Add(part with { Shard = shard, Table = table, Rows = rows });
                }

                await shards[shard - 1].ExportAsync(table, partition, TakeAsync, cancel);
            }
        }

        await EndAsync(zip, ManifestOf(taken, parts, notes), cancel);
    }

    private Manifest ManifestOf(long taken, List<BackupPart> parts, List<string> notes) =>
        new(Manifest.CurrentFormat, Timestamps.Format(taken), Migration.Newest, settings.Shards, parts, notes)
        {
            Store = settings.Name,
        };

    private static async Task<List<BackupPart>> AddFilesAsync(
        ZipArchive zip,
        List<(string Name, byte[] Bytes)> certificates,
        FrozenSpool spool,
        CancellationToken cancel
    )
    {
        List<BackupPart> parts = [];
        async Task AddFileAsync(string name, IEnumerable<ReadOnlyMemory<byte>> bytes) =>
            parts.Add(await AddAsync(zip, name, bytes.ToAsyncEnumerable(), CompressionLevel.Fastest, cancel));

        foreach ((string name, byte[] bytes) in certificates)
        {
            await AddFileAsync(name, [bytes]);
        }

        foreach ((string name, IEnumerable<ReadOnlyMemory<byte>> bytes) in spool.Files)
        {
            await AddFileAsync(BackupPart.SpoolFolder + name, bytes);
        }

        return parts;
    }

    private async Task<List<string>> FreezeAsync(FrozenSpool spool, FrozenTables[] shards, CancellationToken cancel)
    {
        using CancellationTokenSource limit = cancel.OrAfter(FreezeLimit);
        List<Drain> held = [];
        try
        {
            foreach (Shard shard in pipeline.Shards)
            {
                await shard.Drain.HoldAsync(limit.Token);
                held.Add(shard.Drain);
            }

            spool.Freeze(pipeline.Disk, pipeline.Spool, pipeline.Queues);
            bool[] agree = await Task.WhenAll(
                shards.Zip(pipeline.Shards, (tables, shard) =>
                    tables.FreezeAsync(shard.Queue.Ledger.Sending, limit.Token)
                )
            );
            if (agree.All(one => one))
            {
                return [];
            }

            return
            [
                "Another 'scits serve' was half-way through a block, "
                    + "so the rollups differ from the raw samples by about a second of its writes.",
            ];
        }
        finally
        {
            foreach (Drain drain in held)
            {
                drain.Release();
            }
        }
    }
}
