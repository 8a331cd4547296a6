using System.Collections.Concurrent;
using ClickHouse.Driver;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Store;

/// <summary>The way to one shard's database, and whether it works. Only the drain connects; anybody may look.</summary>
/// <param name="address">
/// Asked at each connection, because a restarted engine may have had to take another port.
/// </param>
/// <param name="shard">Counted from 0.</param>
internal sealed class StoreConnection(
    Func<ServerAddress> address,
    int shard,
    ServeSettings settings,
    KnownSensors sensors,
    Action<string> log
) : IDisposable
{
    private static readonly TimeSpan AnswerLimit = TimeSpan.FromSeconds(5);
    private static readonly TimeSpan MigrationLimit = TimeSpan.FromMinutes(10);

    private static readonly Dictionary<string, object> ForWriting = new(Schema.WithoutAbsentReplicas)
    {
        ["async_insert"] = 0,
        ["insert_deduplicate"] = 1,
        ["input_format_skip_unknown_fields"] = 0,
        ["optimize_on_insert"] = 0,
        ["use_query_cache"] = 0,
        ["skip_unavailable_shards"] = 0,
    };

    private readonly ConcurrentDictionary<string, bool> logged = [];
    private volatile Sessions? sessions;
    private volatile string? trouble = "It has not been reached yet.";

    public ServerAddress Address => address();

    public RetentionPolicy Retention { get; } = new(settings, log);

    public IReadOnlyList<Guid> DatabaseIds { get; private set; } = [];

    /// <summary>Whether the spool has unsent records from before the last shard was added.</summary>
    public bool HasStrays { get; init; }

    /// <summary>Null while ClickHouse works.</summary>
    public string? Trouble => trouble;

    /// <summary>Null until ClickHouse has been reached. It may read although it takes no writes.</summary>
    public Sessions? Open => sessions;

    /// <summary>Whether this is how a call to ClickHouse, or to the spool's disk, fails or runs out of time.</summary>
    public static bool IsFailure(Exception error) =>
        ClickHouseSession.IsFailure(error) || error is OperationCanceledException;

    public static bool RefusesLogin(Exception? failure) =>
        failure is ClickHouseServerException { ErrorCode: 194 or 497 or 516 };

    public static string CauseOf(Exception failure)
    {
        if (failure is OperationCanceledException)
        {
            return "It does not answer in time.";
        }

        return failure.GetBaseException().Message.Split('\n')[0].TrimEnd('.', ' ') + ".";
    }

    public static async Task PingAsync(ServerAddress server, CancellationToken cancel)
    {
        using CancellationTokenSource limit = cancel.OrAfter(AnswerLimit);
        using var session = new ClickHouseSession(server);
        await session.NumberAsync("SELECT 1", limit.Token);
    }

    /// <summary>Finds out now, within a few seconds.</summary>
    public async Task<bool> AnswersAsync(CancellationToken cancel)
    {
        try
        {
            await PingAsync(address(), cancel);
            return true;
        }
        catch (Exception error) when (IsFailure(error) && !cancel.IsCancellationRequested)
        {
            Fails(error);
            return false;
        }
    }

    /// <summary>Migrates after every outage, because it may be another database that has come back.</summary>
    /// <exception cref="InputException">The database must not be written by this program.</exception>
    public async Task<Sessions> ConnectAsync(CancellationToken cancel)
    {
        if (trouble is null)
        {
            return sessions!;
        }

        ServerAddress server = address();
        await PingAsync(server, cancel);
        using CancellationTokenSource limit = cancel.OrAfter(MigrationLimit);
        await ServerVersion.RequireAsync(server, limit.Token);
        using (var bare = new ClickHouseSession(server))
        {
            await new Cluster(bare, settings, shard).CheckDefinitionAsync(limit.Token);
        }

        DatabaseIds = await Schema.MigrateAsync(server, settings.Database, limit.Token);
        using (var node = new ClickHouseSession(server, ForWriting, settings.Database))
        {
            await new Cluster(node, settings, shard).EnterAsync(server, HasStrays, limit.Token);
            await Retention.ApplyAsync(node, limit.Token);
        }

        if (sessions?.Endpoint != server.Endpoint)
        {
            Sessions made = NewSessions(server);
            try
            {
                // Used only when whole: the driver reads an error in the middle of an answer as rows before it throws.
                List<SensorPrint> stored = await made.Writer.RowsAsync(
                    "SELECT sensor_id, toUInt32(xxh3(name)) FROM sensor_names",
                    row => new SensorPrint(row.GetFieldValue<ulong>(0), row.GetFieldValue<uint>(1)),
                    limit.Token
                );
                foreach (SensorPrint sensor in stored)
                {
                    sensors.Add(sensor, announced: false);
                }

                (sessions, made) = (made, sessions!);
            }
            finally
            {
                made?.Dispose();
            }
        }

        return sessions;
    }

    /// <summary>
    /// For when another shard is away. Its queries ask only the shards that they need, if that is known.
    /// </summary>
    public async Task<ClickHouseSession> SparingReaderAsync(CancellationToken cancel)
    {
        if (await new Cluster(sessions!.Writer, settings, shard).IsInPlaceAsync(cancel))
        {
            return sessions.SparingReader;
        }

        return sessions.Reader;
    }

    /// <summary>
    /// To be called once a block has gone in, or if there is none: a server that only answers may still refuse every
    /// insert.
    /// </summary>
    public void Works()
    {
        trouble = null;
        if (!logged.IsEmpty)
        {
            logged.Clear();
            log("ClickHouse takes writes again.");
        }
    }

    public void Fails(string cause)
    {
        trouble = cause;

        // Each trouble is logged once in an outage. Its start tells it from others; the rest may hold a changing
        // number.
        if (logged.TryAdd(cause[..Math.Min(cause.Length, 24)], true))
        {
            log($"ClickHouse takes no writes, so they wait in the spool. {cause}");
        }
    }

    public void Fails(Exception error) => Fails(CauseOf(error));

    public void Dispose() => sessions?.Dispose();

    private Sessions NewSessions(ServerAddress server)
    {
        Dictionary<string, object> forReading = new()
        {
            ["max_query_size"] = 64 << 20,
            ["max_execution_time"] = settings.QueryTime.TotalSeconds,
            ["cancel_http_readonly_queries_on_client_close"] = 1,
            ["readonly"] = 2,

            // Whatever the server's profile says, an answer is whole or there is none.
            ["skip_unavailable_shards"] = 0,
            ["fallback_to_stale_replicas_for_distributed_queries"] = 0,

            // The first replica is the one that is written, so it has the newest samples.
            ["load_balancing"] = "in_order",
        };
        ClickHouseSession Reader(int sparing) =>
            new(
                server,
                new Dictionary<string, object>(forReading) { ["optimize_skip_unused_shards"] = sparing },
                settings.ReadingDatabase
            );

        return new Sessions(
            server.Endpoint,
            new(server, ForWriting, settings.Database),
            Reader(sparing: 0),
            Reader(sparing: 1)
        );
    }

    public sealed record Sessions(
        Uri Endpoint,
        ClickHouseSession Writer,
        ClickHouseSession Reader,
        ClickHouseSession SparingReader
    ) : IDisposable
    {
        public void Dispose()
        {
            Writer.Dispose();
            Reader.Dispose();
            SparingReader.Dispose();
        }
    }
}
