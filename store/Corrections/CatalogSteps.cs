using System.Buffers;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Store.Sql;
using SciTS.Store.Writing;

namespace SciTS.Store.Corrections;

/// <summary>What corrections do to the catalog and the gaps, of which every shard has a copy.</summary>
public sealed class CatalogSteps(StoreEditor store)
{
    private const string PropertyColumns = "sensor_id, property, value, changed";
    private const string HeldProperty = $"tag.{HeldTag.Key}";

    /// <summary>
    /// Lists the retired names again that have got samples. A writer that announced its sensor before the name was
    /// retired does not do so again.
    /// </summary>
    /// <returns>The ids of those that stay retired.</returns>
    public async Task<HashSet<ulong>> ReviveWrittenAsync(CancellationToken cancel)
    {
        List<string> retired = await new Journal(store).RetiredNamesAsync(cancel);
        List<string> empty = await ListThoseInAsync(["latest_samples"], retired, cancel);
        return [.. empty.Select(SensorNames.IdOf)];
    }

    /// <summary>Gives the new name whatever the old one has besides samples. What it has of its own stays.</summary>
    internal async Task IntroduceAsync(ulong oldSensor, Renaming renaming, long requested, CancellationToken cancel)
    {
        ulong newSensor = SensorNames.IdOf(renaming.NewName);
        await ListAsync([renaming.NewName], cancel);
        foreach (ShardEditor shard in store.Shards)
        {
            await CopyPropertiesAsync(shard, oldSensor, newSensor, requested, cancel);
            if (renaming.WasHeld || !renaming.Joins)
            {
                await KeepHeldOrSampledAsync(shard, newSensor, renaming.WasHeld, requested, cancel);
            }

            await CopyGapsAsync(shard, oldSensor, newSensor, renaming, cancel);
        }

        await new DerivedRows(store, store.HomeOf(newSensor)).CopyLatestAsync(oldSensor, newSensor, cancel);
    }

    /// <summary>Takes those names out of the catalog that have no samples.</summary>
    /// <param name="isForGood">Whether their properties and gaps go too.</param>
    internal async Task RetireAsync(IReadOnlyList<string> names, bool isForGood, CancellationToken cancel)
    {
        List<string> empty = await ListThoseInAsync([Tier.Raw.Table, Tier.Hour.Table], names, cancel);
        foreach (ulong[] sensors in empty.Select(SensorNames.IdOf).Chunk(CorrectionScope.SliceSensors))
        {
            string ids = $"({string.Join(',', sensors)})";
            foreach (ShardEditor shard in store.Shards)
            {
                await shard.DeleteAsync("latest_samples", $"sensor_id IN {ids}", cancel);
                if (isForGood)
                {
                    await shard.DeleteAsync("sensor_properties", $"sensor_id IN {ids}", cancel);
                    await shard.DeleteAsync("gap_reports", $"xxHash64(sensor) IN {ids}", cancel);
                }

                await shard.DeleteAsync("sensor_names", $"xxHash64(name) IN {ids}", cancel);
            }
        }
    }

    // The tags in a name's braces count too, and 'sensors' has both kinds. There, 'held' has no effect.
    private static Task CopyPropertiesAsync(
        ShardEditor shard,
        ulong oldSensor,
        ulong newSensor,
        long requested,
        CancellationToken cancel
    )
    {
        static string PropertiesOf(ulong sensor) =>
            $"""
                SELECT property, value FROM sensor_attributes
                WHERE sensor_id = {sensor} AND (NOT startsWith(property, 'tag.') OR property = '{HeldProperty}')
                UNION ALL
                SELECT concat('tag.', key), tags[key] FROM sensors ARRAY JOIN mapKeys(tags) AS key
                WHERE sensor_id = {sensor} AND key != '{HeldTag.Key}'
                """;

        string select =
            $"SELECT toUInt64({newSensor}), property, value, {SqlText.Time(requested)} FROM ({PropertiesOf(oldSensor)}) "
            + $"WHERE property NOT IN (SELECT property FROM ({PropertiesOf(newSensor)}))";
        return shard.InsertAsync("sensor_properties", PropertyColumns, select, cancel);
    }

    // Without the tag, it is the name that says whether a sensor is held.
    private static Task KeepHeldOrSampledAsync(
        ShardEditor shard,
        ulong sensor,
        bool isHeld,
        long requested,
        CancellationToken cancel
    )
    {
        string select = $"""
            SELECT toUInt64({sensor}), '{HeldProperty}', '{HeldTag.ValueOf(isHeld)}', {SqlText.Time(requested)}
            WHERE (SELECT count() > 0 FROM held_sensors WHERE sensor_id = {sensor}) != {(isHeld ? 1 : 0)}
              AND (SELECT count() FROM sensor_attributes WHERE sensor_id = {sensor} AND property = '{HeldProperty}') = 0
            """;
        return shard.InsertAsync("sensor_properties", PropertyColumns, select, cancel);
    }

    // The copies are dated 1970, so that they replace no report about the new name itself.
    private static Task CopyGapsAsync(
        ShardEditor shard,
        ulong oldSensor,
        ulong newSensor,
        Renaming renaming,
        CancellationToken cancel
    )
    {
        string until = $"if(is_open, {SqlText.Time(renaming.OpenGapsUntil)}, {SqlText.Time(renaming.GapsUntil)})";
        string select = $"""
            WITH assumeNotNull((SELECT any(name) FROM sensor_names WHERE sensor_id = {oldSensor})) AS old_name,
              assumeNotNull((SELECT any(name) FROM sensor_names WHERE sensor_id = {newSensor})) AS new_name
            SELECT source, new_name, start, least(end, {until}), cause
            FROM (
              SELECT source, sensor, start, end, cause, prefix, is_open FROM gaps
              UNION ALL
              SELECT source, sensor, start, end, concat('healed: ', cause), prefix, false FROM healed_gaps
            )
            WHERE start < {until} AND if(sensor = '',
              startsWith(old_name, prefix) AND NOT startsWith(new_name, prefix)
                AND end > {SqlText.Time(renaming.GapsFrom)},
              sensor = old_name)
            """;
        return shard.InsertAsync("gap_reports", "source, sensor, start, end, cause", select, cancel);
    }

    /// <summary>Has the catalog list those of the names that have rows in any of the tables.</summary>
    /// <returns>The other names.</returns>
    private async Task<List<string>> ListThoseInAsync(
        string[] tables,
        IReadOnlyList<string> names,
        CancellationToken cancel
    )
    {
        if (names.Count == 0)
        {
            return [];
        }

        ShardEditor first = store.First;
        IEnumerable<string> selects = tables.Select(table =>
            $"SELECT DISTINCT sensor_id FROM {first.OnAllShards(table)} WHERE sensor_id IN {SqlText.Chosen}"
        );
        string select = $"SELECT sensor_id FROM ({string.Join(" UNION ALL ", selects)})";
        HashSet<ulong> written = [.. await first.IdsAsync(SqlText.WithChosen(names, select), cancel)];
        ILookup<bool, string> byWritten = names.ToLookup(name => written.Contains(SensorNames.IdOf(name)));
        await ListAsync([.. byWritten[true]], cancel);
        return [.. byWritten[false]];
    }

    // The first shard comes last, because it is the one that is asked whether a name is still missing.
    private async Task ListAsync(IReadOnlyList<string> names, CancellationToken cancel)
    {
        if (names.Count == 0)
        {
            return;
        }

        var bytes = new ArrayBufferWriter<byte>();
        new NativeBlockWriter(bytes, columns: 1, names.Count).Column("name", names);
        foreach (ShardEditor shard in store.Shards.Reverse())
        {
            await shard.InsertAsync(new Insert("sensor_names", [bytes.WrittenMemory]), cancel);
        }
    }
}
