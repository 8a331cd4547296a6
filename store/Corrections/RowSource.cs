using SciTS.Store.Sql;

namespace SciTS.Store.Corrections;

/// <summary>
/// Samples with their rollups and steps, as SELECTs of a slice: either the store's own tables, or what a correction
/// has deleted from them.
/// </summary>
internal abstract class RowSource
{
    public const string SampleColumns =
        "sensor_id, time, value, status, kind, remainder, text, ordinal, origin, occurrence";

    public const string RollupColumns =
        "sensor_id, time, samples, total, lowest, highest, spread, uncounted, first_sample, last_sample";

    public const string StepsColumns =
        "sensor_id, time, samples, first_at, last_at, last_ordinal, last_value, known, area, squares";

    public abstract string Samples(Slice slice);

    /// <summary>Has one row for each bucket.</summary>
    public abstract string Rollups(Tier tier, Slice hours);

    public abstract string Steps(Tier tier, Slice hours);
}

/// <summary>The store's own rows.</summary>
/// <param name="tableOf">Names a table, of one shard or of all.</param>
internal sealed class StoredRows(Func<string, string> tableOf) : RowSource
{
    public static readonly StoredRows OfOneShard = new(table => table);

    public override string Samples(Slice slice) =>
        $"SELECT {SampleColumns} FROM {tableOf(Tier.Raw.Table)} WHERE {slice.Condition}";

    public override string Rollups(Tier tier, Slice hours) =>
        $"""
            SELECT sensor_id, time, sum(samples) AS samples, sum(total) AS total, min(lowest) AS lowest,
              max(highest) AS highest, varSampStableMergeState(spread) AS spread, sum(uncounted) AS uncounted,
              min(first_sample) AS first_sample, max(last_sample) AS last_sample
            FROM {tableOf(tier.Table)} WHERE {hours.Condition} GROUP BY sensor_id, time
            """;

    public override string Steps(Tier tier, Slice hours) =>
        $"SELECT {StepsColumns} FROM {tableOf(tier.StepsTable)} FINAL WHERE {hours.Condition}";
}

/// <summary>One sensor's rows, as if they were those of the slice's sensor.</summary>
internal sealed class RenamedRows(RowSource source, ulong oldSensor) : RowSource
{
    public override string Samples(Slice slice) => Rename(slice, source.Samples);

    public override string Rollups(Tier tier, Slice hours) => Rename(hours, old => source.Rollups(tier, old));

    public override string Steps(Tier tier, Slice hours) => Rename(hours, old => source.Steps(tier, old));

    private string Rename(Slice slice, Func<Slice, string> select) =>
        $"SELECT toUInt64({slice.Sensors.Single()}) AS sensor_id, * "
        + $"FROM (SELECT * EXCEPT sensor_id FROM ({select(slice with { Sensors = [oldSensor] })}))";
}

/// <summary>What one correction has deleted from a shard.</summary>
internal sealed class DeletedRows(int correction) : RowSource
{
    public const string SamplesTable = "deleted_samples";
    public const string RollupsTable = "deleted_rollups";
    public const string StepsTable = "deleted_steps";
    public const string LatestTable = "deleted_latest";

    public override string Samples(Slice slice) => $"SELECT {SampleColumns} {From(SamplesTable, slice)}";

    /// <summary>Also has those that were not kept, because their raw samples had not expired then.</summary>
    public override string Rollups(Tier tier, Slice hours) =>
        $"""
            {KeptRollups(tier, hours)}
            UNION ALL
            SELECT {RollupColumns} FROM ({Aggregates.RollupOfSamples(tier, From(SamplesTable, hours))})
            WHERE (sensor_id, time) NOT IN (SELECT sensor_id, time FROM ({KeptRollups(tier, hours)}))
            """;

    public string KeptRollups(Tier tier, Slice hours) =>
        $"SELECT {RollupColumns} {From(RollupsTable, hours)} AND tier = '{tier.Name}'";

    public override string Steps(Tier tier, Slice hours) =>
        $"SELECT {StepsColumns} {From(StepsTable, hours)} AND tier = '{tier.Name}'";

    private string From(string table, Slice slice) =>
        $"FROM {table} WHERE correction = {correction} AND {slice.Condition}";
}
