using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Ingest.Queries;
using SciTS.Ingest.Spool;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Serving;

/// <summary>The parts that data goes through, from the spool to ClickHouse, put together.</summary>
internal sealed class Pipeline : IReadableStore, IDisposable
{
    private static readonly TimeSpan FreshWait = TimeSpan.FromSeconds(5);

    private readonly ServeSettings settings;

    /// <param name="addressOf">Gives a shard's.</param>
    public Pipeline(
        ServeSettings settings,
        IDisk disk,
        Func<int, ServerAddress> addressOf,
        Counters counters,
        Action<string> log
    )
    {
        this.settings = settings;
        Disk = disk;
        Counters = counters;
        SpoolFolder folder = SpoolFolder.Recover(disk, settings.Shards, counters, log);
        Spool = new SpoolWriter(
            disk,
            folder,
            new SpoolLimits(settings.SpoolBytes, settings.MaxSensors),
            counters,
            TimeProvider.System
        );
        Queues = new BlockQueues(disk, Spool, folder, Drain.MostSamples, counters, log);
        bool hasStrays = Queues.FirstUnsent.Position < folder.Layouts.Current.From.Position;
        Shards =
        [
            .. Queues.All.Select(
                (queue, number) =>
                {
                    void Log(string line) => log(Of(number, line));
                    var store = new StoreConnection(() => addressOf(number), number, settings, Spool.Sensors, Log)
                    {
                        HasStrays = hasStrays,
                    };
                    var sender = new BlockSender(
                        disk,
                        queue.IsOneOfSeveral ? $"shard{number + 1}-" : "",
                        counters,
                        Log
                    );
                    return new Shard(Spool, queue, store, new Drain(Spool, queue, sender, store, counters));
                }
            ),
        ];
    }

    public IDisk Disk { get; }

    public Counters Counters { get; }

    public SpoolWriter Spool { get; }

    public BlockQueues Queues { get; }

    public IReadOnlyList<Shard> Shards { get; }

    public string? Trouble =>
        Shards
            .Select((shard, number) => shard.Store.Trouble is { } cause ? Of(number, cause) : null)
            .FirstOrDefault(one => one is not null);

    /// <summary>Whether ClickHouse has been tried. Writes are taken before that too.</summary>
    public bool HasStarted { get; set; }

    /// <summary>Where shards differ, the shortest.</summary>
    public IReadOnlyDictionary<Tier, TimeSpan> Retention =>
        Shards
            .SelectMany(shard => shard.Store.Retention.InForce)
            .GroupBy(kept => kept.Key, kept => kept.Value)
            .ToDictionary(tier => tier.Key, tier => tier.Min());

    public TimeSpan QueryTime => settings.QueryTime;

    public long ResultRows => settings.ResultRows;

    public bool Knows(string name) =>
        SensorPrint.Of(name) is var sensor && Spool.Sensors.Has(sensor.Id) && !Spool.Sensors.Collides(sensor);

    public async ValueTask WaitForRoomAsync(CancellationToken cancel)
    {
        foreach (Shard shard in Shards)
        {
            await shard.Drain.WaitForRoomAsync(cancel);
        }
    }

    /// <summary>Hurries the records before the position along.</summary>
    /// <returns>Whether they are in the store, and that works.</returns>
    public async Task<bool> FlushAsync(long position, TimeSpan limit, CancellationToken cancel) =>
        (await Task.WhenAll(Shards.Select(shard => shard.Drain.FlushAsync(0, position, limit, cancel)))).All(done =>
            done
        );

    public async Task<ClickHouseSession> OpenAsync(bool fresh, ICollection<string> notes, CancellationToken cancel)
    {
        // A shard that is away is waited for only if no other can answer.
        bool anyWorks = Shards.Any(shard => shard.Store.Trouble is null);
        TimeSpan? PatienceWith(Shard shard) => fresh && (shard.Store.Trouble is null || !anyWorks) ? FreshWait : null;
        (bool Flows, bool Lags)[] states = await Task.WhenAll(
            Shards.Select(shard => shard.PrepareReadingAsync(PatienceWith(shard), cancel))
        );
        if (states.Any(state => state.Lags))
        {
            notes.Add(
                $"Acknowledged writes still wait in the spool ({Queues.UnsentSamples} samples), "
                    + "and may be missing from this answer."
            );
        }

        // A query to a ClickHouse that hangs would wait until its time is up.
        foreach (
            (Shard shard, (bool flows, _)) in Shards.Zip(states).OrderBy(one => (!one.Second.Flows, one.Second.Lags))
        )
        {
            if (shard.Store.Open is { } open && (flows || await shard.Store.AnswersAsync(cancel)))
            {
                if (Shards.Count > 1 && states.Any(state => !state.Flows))
                {
                    return await shard.Store.SparingReaderAsync(cancel);
                }

                return open.Reader;
            }
        }

        throw Away();
    }

    public RefusedException Away() =>
        new(Refusal.StoreAway, $"ClickHouse is away. {Trouble}", "Ask again later. Writes are kept meanwhile.");

    public void Dispose()
    {
        Spool.Dispose();
        foreach (Shard shard in Shards)
        {
            shard.Queue.NoteEnd();
            shard.Store.Dispose();
        }
    }

    private string Of(int shard, string text) => settings.Shards > 1 ? $"Shard {shard + 1}: {text}" : text;
}
