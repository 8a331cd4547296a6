using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Store.Sql;

namespace SciTS.Store.Corrections;

/// <summary>
/// Carries a correction out. Each step can be cut off after any statement and run again, even if samples were written
/// in between: rows are copied before they are deleted, a copy adds only what is missing, and rollups are rebuilt
/// instead of being adjusted.
/// </summary>
public sealed class CorrectionSteps
{
    private readonly StoreEditor store;
    private readonly Correction correction;
    private readonly CorrectionScope scope;

    // It is null in the first and the last step, which are about the catalog.
    private readonly Slice? slice;

    public CorrectionSteps(StoreEditor store, Correction correction)
    {
        this.store = store;
        this.correction = correction;
        scope = correction.Scope;
        slice = scope.Slices().ElementAtOrDefault(correction.Entry.StepsDone - 1);
    }

    // More may have expired since the correction was planned.
    private long RawFrom => Math.Max(scope.RawFrom, store.KeptFrom(Tier.Raw));

    private ulong NewSensor => SensorNames.IdOf(scope.Renaming!.NewName);

    /// <summary>Gives the fence behind which <see cref="RunNextAsync"/> must run.</summary>
    public Fence CreateFence()
    {
        if (slice is null)
        {
            return new Fence([.. correction.RetiredNames.Select(SensorNames.IdOf)], Slice.AllTime);
        }

        HashSet<ulong> sensors = scope.Renaming is null ? [.. slice.Sensors] : [.. slice.Sensors, NewSensor];
        return new Fence(sensors, slice.TouchedHours.Window);
    }

    public async Task RunNextAsync(CancellationToken cancel)
    {
        List<ShardEditor> locked = [];
        try
        {
            foreach (ShardEditor editor in store.Shards)
            {
                await editor.Shard.Maintenance.WaitAsync(cancel);
                locked.Add(editor);
                await editor.WaitForEarlierAttemptAsync(cancel);
            }

            await (slice is null ? ChangeCatalogAsync(cancel) : ChangeSamplesAsync(slice, cancel));
        }
        finally
        {
            foreach (ShardEditor editor in locked)
            {
                if (slice is not null)
                {
                    editor.Shard.ForgetNewestTimes();
                    editor.Shard.SummariseAgain();
                }

                editor.Shard.Maintenance.Release();
            }
        }
    }

    private async Task ChangeCatalogAsync(CancellationToken cancel)
    {
        var catalog = new CatalogSteps(store);
        if (correction.Entry.StepsDone > 0)
        {
            await catalog.RetireAsync(correction.RetiredNames, isForGood: scope.Renaming is not null, cancel);
        }
        else if (scope.Renaming is { } renaming)
        {
            await catalog.IntroduceAsync(scope.Sensors.Single(), renaming, correction.Entry.Requested, cancel);
        }
    }

    private async Task ChangeSamplesAsync(Slice rows, CancellationToken cancel)
    {
        if (correction.Entry.Kind == CorrectionKind.Rename)
        {
            await MoveAsync(rows, cancel);
            return;
        }

        foreach (ShardEditor shard in store.Shards)
        {
            if (correction.Entry.Undeletes is { } deletion)
            {
                await BringBackAsync(shard, deletion, rows, cancel);
            }
            else
            {
                await KeepAndRemoveAsync(shard, rows, cancel);
            }
        }
    }

    private async Task KeepAndRemoveAsync(ShardEditor shard, Slice rows, CancellationToken cancel)
    {
        int number = correction.Entry.Number;
        string ofOrigins = scope.Origins.Count == 0 ? "" : $" AND origin IN ({string.Join(',', scope.Origins)})";
        await DeletedTables.KeepSamplesAsync(
            shard,
            number,
            rows,
            StoredRows.OfOneShard.Samples(rows) + ofOrigins,
            cancel
        );
        Slice expired = rows.FilledHours.Before(RawFrom);
        if (scope.Origins.Count == 0 && !expired.IsEmpty)
        {
            await DeletedTables.KeepBucketsAsync(shard, number, expired, cancel);
            await DeletedTables.KeepLatestAsync(shard, number, expired, cancel);
        }

        await RemoveAsync(shard, rows, rows.Condition + ofOrigins, cancel);
    }

    private async Task BringBackAsync(ShardEditor shard, int deletion, Slice rows, CancellationToken cancel)
    {
        Slice expired = rows.Before(RawFrom);
        if (!expired.IsEmpty)
        {
            await DeletedTables.RestoreLatestAsync(shard, deletion, expired, cancel);
        }

        await AddAsync(shard, new DeletedRows(deletion), rows, cancel);
    }

    private async Task MoveAsync(Slice rows, CancellationToken cancel)
    {
        // Another 'scits serve' may still write to the old name. What it adds after the copy must not be deleted.
        ShardEditor home = store.HomeOf(NewSensor);
        long newest = await home.NumberAsync(
            $"SELECT ifNull(maxOrNull(toUnixTimestamp64Nano(time)), {rows.Window.From - 1}) "
                + $"FROM {home.OnAllShards(Tier.Raw.Table)} WHERE {rows.Condition}",
            cancel
        );
        var source = new RenamedRows(new StoredRows(home.OnAllShards), rows.Sensors.Single());
        await AddAsync(home, source, rows with { Sensors = [NewSensor] }, cancel);
        foreach (ShardEditor shard in store.Shards)
        {
            await RemoveAsync(shard, rows, $"{rows.Condition} AND time <= {SqlText.Time(newest)}", cancel);
        }
    }

    private async Task RemoveAsync(ShardEditor shard, Slice rows, string condition, CancellationToken cancel)
    {
        var derived = new DerivedRows(store, shard);
        await shard.DeleteAsync(Tier.Raw.Table, condition, cancel);
        await derived.RebuildRollupsAsync(rows.TouchedHours, cancel);
        await derived.ReplaceLatestAsync(rows, cancel);
    }

    private async Task AddAsync(ShardEditor shard, RowSource source, Slice rows, CancellationToken cancel)
    {
        var present = new StoredRows(shard.OnAllShards);
        string missing = await MissingRows.SamplesAsync(shard, source.Samples(rows), present.Samples(rows), cancel);
        await shard.InsertAsync(Tier.Raw.Table, RowSource.SampleColumns, missing, cancel);

        long rawFrom = RawFrom;
        Slice expired = rows.TouchedHours.Before(rawFrom);
        if (!expired.IsEmpty)
        {
            await AddBucketsAsync(shard, source, expired, cancel);
        }

        var derived = new DerivedRows(store, shard);
        await derived.RebuildRollupsAsync(rows.TouchedHours.Since(rawFrom), cancel);
        await derived.AdvanceLatestAsync(rows, cancel);
    }

    // The planner has made sure that these hours had no rows of their own.
    private static async Task AddBucketsAsync(
        ShardEditor shard,
        RowSource source,
        Slice hours,
        CancellationToken cancel
    )
    {
        StoredRows present = StoredRows.OfOneShard;
        foreach (Tier tier in Tier.Rollups)
        {
            string rollups = MissingRows.Buckets(source.Rollups(tier, hours), present.Rollups(tier, hours));
            await shard.InsertAsync(tier.Table, RowSource.RollupColumns, rollups, cancel);
            string steps = MissingRows.Buckets(source.Steps(tier, hours), present.Steps(tier, hours));
            await shard.InsertAsync(tier.StepsTable, RowSource.StepsColumns, steps, cancel);
        }
    }
}
