using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.ClickHouse;

namespace SciTS.Store.Writing;

/// <summary>One sensor's samples in one span of time. Spans of equal width are numbered from the epoch.</summary>
internal readonly record struct SensorSpan(ulong Sensor, long Number);

/// <summary>The tables in which a shard's writer looks for the samples that the store has already.</summary>
/// <param name="isSpread">Whether a sensor's samples may lie on any shard, as after one was added.</param>
/// <param name="sharesSensors">Whether another shard's writer may still be storing samples of this one's sensors.</param>
internal sealed class StoredTables(ClickHouseSession session, StoreSettings settings, bool isSpread, bool sharesSensors)
{
    /// <summary>The name by which a query refers to its <see cref="SensorSpan"/> rows.</summary>
    public const string Wanted = "wanted";

    public ClickHouseSession Session => session;

    public bool IsSpread => isSpread;

    /// <summary>Samples after this time have not expired, whatever the retention has ever been.</summary>
    public static long NoneExpiredAfter => Timestamps.Now - StoreSettings.MinRetention.Nanoseconds();

    public static string TimeOf(long nanoseconds) => $"fromUnixTimestamp64Nano(toInt64({nanoseconds}), 'UTC')";

    /// <summary>Is for rollups, whose first bucket begins earlier than nanoseconds can say.</summary>
    public static string SecondOf(long seconds) => $"fromUnixTimestamp64Second(toInt64({seconds}), 'UTC')";

    public string SamplesOf(Tier tier) => isSpread ? OnAllShards(tier) : tier.Table;

    /// <summary>Where others leave commit markers for this shard's sensors.</summary>
    public string MarkersOf(Tier tier) => sharesSensors ? OnAllShards(tier) : tier.Table;

    /// <param name="select">Its columns are the fields of <typeparamref name="TRow"/>, without padding.</param>
    public async Task ReadAsync<TRow>(
        string select,
        List<SensorSpan> wanted,
        Action<TRow> onRow,
        CancellationToken cancel
    )
        where TRow : unmanaged
    {
        byte[] spans = MemoryMarshal.AsBytes(CollectionsMarshal.AsSpan(wanted)).ToArray();
        await session.ReadPackedAsync(select, (Wanted, "sensor_id UInt64, number Int64", spans), onRow, cancel);
    }

    private string OnAllShards(Tier tier) => $"cluster('{settings.Cluster}', '{settings.Database}', '{tier.Table}')";
}
