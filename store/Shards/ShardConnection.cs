using System.Collections.Concurrent;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Store.Schemas;
using SciTS.Store.Writing;

namespace SciTS.Store.Shards;

/// <summary>
/// The connection to one shard's database, and whether it works. Only the spool's drain connects and writes. Any thread
/// may read.
/// </summary>
/// <param name="getAddress">
/// Is asked at each connection, because a restarted engine may have taken another port.
/// </param>
/// <param name="shard">Counted from 0.</param>
/// <param name="knownSensors">Gets the sensors that the database has.</param>
public sealed class ShardConnection(
    Func<ServerAddress> getAddress,
    int shard,
    StoreSettings settings,
    KnownSensors knownSensors,
    ILogger logger
) : IShardWriter, IDisposable
{
    // The start of a cause tells it from others. The rest may hold a number that keeps changing.
    private const int ComparedCauseLength = 24;

    // A migration may have to read every sample.
    private static readonly TimeSpan MigrationTimeout = TimeSpan.FromHours(12);

    private readonly RetentionPolicy retention = new(settings, logger);
    private readonly BlockWriter blockWriter = new(logger);
    private readonly ConcurrentDictionary<string, bool> loggedCauses = [];
    private readonly Lock oldestStoredLock = new();
    private readonly RowCountWatch rowCount = new();
    private WriterWatch? writers;
    private IReadOnlyList<Guid> databaseIds = [];
    private bool isSpread;
    private bool isBlockDamaged;
    private long oldestStoredTime = long.MaxValue;
    private volatile ShardSessions? sessions;
    private volatile string? failure = "It has not been reached yet.";

    /// <summary>Is raised when somebody else may have written to the shard.</summary>
    internal event Action? ChangedByOthers;

    /// <summary>Is raised when the shard lacks what was acknowledged, as it does after a refusal.</summary>
    internal event Action? LostRows;

    public ServerAddress Address => getAddress();

    /// <summary>Whether the spool has unsent records from before the last shard was added.</summary>
    public bool HasOlderRecords { get; init; }

    public string? Failure => failure;

    /// <summary>
    /// Whether it has been connected in this run. It may then answer queries although it takes no writes.
    /// </summary>
    public bool HasConnected => sessions is not null;

    /// <inheritdoc cref="WriterWatch.HasAnsweredLately"/>
    public bool HasAnsweredLately => Writers.HasAnsweredLately;

    /// <summary>How long its tables keep each tier. A tier that is not named keeps everything.</summary>
    public IReadOnlyDictionary<Tier, TimeSpan> Retention => retention.InForce;

    /// <summary>A shared, read-only session on all shards. It needs <see cref="HasConnected"/>.</summary>
    public ClickHouseSession Reader => sessions!.Reader;

    internal ClickHouseSession Writer => sessions!.Writer;

    /// <summary>Is held while stored rows are rewritten, or while rows are derived from them.</summary>
    internal SemaphoreSlim Maintenance { get; } = new(1);

    internal WriterWatch Writers =>
        LazyInitializer.EnsureInitialized(ref writers, () => new(settings.WriterId, NoteOtherWriter));

    internal UnsummarisedHours Unsummarised { get; } = new();

    /// <summary>Has the held sensors' steps checked for all time, after stored samples were changed.</summary>
    public void SummariseAgain() => Unsummarised.AddAll();

    /// <summary>Finds out within a few seconds whether the server answers now.</summary>
    public async Task<bool> AnswersAsync(CancellationToken cancel)
    {
        try
        {
            await ServerProbe.PingAsync(Address, cancel);
            return true;
        }
        catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error) && !cancel.IsCancellationRequested)
        {
            ReportFailure(error);
            return false;
        }
    }

    /// <summary>Migrates after every outage, because it may be another database that has come back.</summary>
    public async Task<IReadOnlyList<Guid>> ConnectAsync(CancellationToken cancel)
    {
        if (failure is null)
        {
            await Writers.JoinAsync(Writer, cancel);
            return databaseIds;
        }

        ServerAddress address = Address;
        await ServerProbe.PingAsync(address, cancel);
        using CancellationTokenSource timeout = cancel.OrAfter(MigrationTimeout);
        IReadOnlyList<Guid> earlierIds = databaseIds;
        await PrepareDatabaseAsync(address, timeout.Token);
        ForgetNewestTimes();
        if (sessions?.Endpoint != address.Endpoint)
        {
            ShardSessions? outdated = sessions;
            sessions = new ShardSessions(address, settings);
            outdated?.Dispose();
        }

        if (earlierIds.Count > 0 && !earlierIds.Intersect(databaseIds).Any())
        {
            LostRows?.Invoke();
        }

        Writers.Reconnect();
        await Writers.JoinAsync(Writer, cancel);
        await CheckRowCountAsync(timeout.Token);
        return databaseIds;
    }

    public void Load(Block block)
    {
        rowCount.BeginBlock();
        blockWriter.Load(block);
        isBlockDamaged = block.IsDamaged;
    }

    public async Task<BlockResult> WriteAsync(Action<RefusedRows> setAside, CancellationToken cancel)
    {
        var tables = new StoredTables(Writer, settings, isSpread, HasOlderRecords);
        BlockResult result = await blockWriter.WriteAsync(tables, setAside, cancel);
        foreach ((int month, Window times) in blockWriter.WrittenTimes)
        {
            Unsummarised.Add(month, times);
            lock (oldestStoredLock)
            {
                oldestStoredTime = Math.Min(oldestStoredTime, times.From);
            }
        }

        // Each month's insert has a commit marker besides its samples.
        rowCount.EndBlock(result.SamplesStored + blockWriter.WrittenTimes.Count());
        if (result.InsertsRefused > 0 || isBlockDamaged)
        {
            LostRows?.Invoke();
        }

        return result;
    }

    /// <summary>
    /// Has the writer read anew up to which times the store has samples. Call it after they were moved or removed in
    /// any other way. Any thread may.
    /// </summary>
    public void ForgetNewestTimes() => blockWriter.ForgetNewestTimes();

    /// <summary>Gives the time of the oldest sample that was stored since the last call. Any thread may call it.</summary>
    public long TakeOldestStoredTime()
    {
        lock (oldestStoredLock)
        {
            long oldest = oldestStoredTime;
            oldestStoredTime = long.MaxValue;
            return oldest;
        }
    }

    /// <summary>Counts this shard's part. It needs <see cref="HasConnected"/>.</summary>
    public Task<ImportCounts> ImportCountsAsync(long run, CancellationToken cancel) =>
        ImportCountsTable.CountsAsync(Writer, run, cancel);

    /// <summary>Lists the imports that stored samples in this shard. It needs <see cref="HasConnected"/>.</summary>
    public Task<List<ulong>> ImportOriginsAsync(CancellationToken cancel) =>
        ImportCountsTable.OriginsAsync(Writer, cancel);

    /// <summary>
    /// Gives a reader for when another shard is away. Its queries ask only the shards that they need, if that is known.
    /// </summary>
    public async Task<ClickHouseSession> SelectiveReaderAsync(CancellationToken cancel)
    {
        bool isPlacedById = await new Cluster(Writer, settings, shard).AreSamplesPlacedByIdAsync(cancel);
        return isPlacedById ? sessions!.SelectiveReader : Reader;
    }

    public void ReportSuccess()
    {
        failure = null;
        if (!loggedCauses.IsEmpty)
        {
            loggedCauses.Clear();
            logger.ClickHouseRecovered();
        }
    }

    public void ReportFailure(Exception failure) => ReportFailure(ClickHouseErrors.Describe(failure));

    /// <summary>Each cause is logged once in an outage.</summary>
    public void ReportFailure(string cause)
    {
        failure = cause;
        if (loggedCauses.TryAdd(cause[..Math.Min(cause.Length, ComparedCauseLength)], true))
        {
            logger.ClickHouseFails(cause);
        }
    }

    public void Dispose()
    {
        sessions?.Dispose();
        Maintenance.Dispose();
    }

    internal async Task CheckRowCountAsync(CancellationToken cancel)
    {
        if (await rowCount.HasChangedAsync(Writer, mayShrink: Retention.ContainsKey(Tier.Raw), cancel))
        {
            NoteOtherWriter();
        }
    }

    private void NoteOtherWriter() => ChangedByOthers?.Invoke();

    private async Task PrepareDatabaseAsync(ServerAddress address, CancellationToken cancel)
    {
        await ServerProbe.RequireVersionAsync(address, cancel);
        using var server = new ClickHouseSession(address);
        await new Cluster(server, settings, shard).CheckDefinitionAsync(cancel);

        databaseIds = await Schema.MigrateAsync(address, settings.Database, cancel);
        using var database = new ClickHouseSession(address, ShardSessions.WriteSettings, settings.Database);
        var cluster = new Cluster(database, settings, shard);
        await cluster.EnterAsync(address, HasOlderRecords, cancel);
        isSpread = settings.Shards > 1 && !await cluster.AreSamplesPlacedByIdAsync(cancel);
        await retention.ApplyAsync(database, cancel);
        if (sessions?.Endpoint != address.Endpoint)
        {
            await LoadKnownSensorsAsync(database, cancel);
        }
    }

    private async Task LoadKnownSensorsAsync(ClickHouseSession database, CancellationToken cancel)
    {
        // The rows are used only once all have come: the driver reads an error in mid-answer as rows before it throws.
        List<SensorKey> stored = await database.RowsAsync(
            "SELECT sensor_id, toUInt32(xxh3(name)) FROM sensor_names",
            row => new SensorKey(row.GetFieldValue<ulong>(0), row.GetFieldValue<uint>(1)),
            cancel
        );
        foreach (SensorKey sensor in stored)
        {
            knownSensors.Add(sensor, announced: false);
        }
    }
}
