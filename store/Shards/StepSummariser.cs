using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Shards;

/// <summary>
/// Summarises the steps of held sensors for each hour that has ended, and again after a late sample. The writer cannot,
/// because a late sample shortens the step before it. Answers are the same before that, but come from raw samples.
/// </summary>
public sealed class StepSummariser(ShardConnection shard, ILogger logger)
{
    // These bound one statement's text, and the memory that it needs.
    private const int MaxHours = 4000;
    private const ulong MaxSamples = 4_000_000;

    private static readonly TimeSpan Interval = TimeSpan.FromMinutes(1);

    private ulong? heldSensors;

    public async Task RunAsync(CancellationToken cancel)
    {
        using var timer = new PeriodicTimer(Interval);
        while (await timer.WaitForNextTickAsync(cancel))
        {
            if (shard.Failure is not null)
            {
                continue;
            }

            try
            {
                await SummariseAsync(cancel);
            }
            catch (Exception error) when (ClickHouseErrors.IsFailureOrTimeout(error) && !cancel.IsCancellationRequested)
            {
                logger.SummaryFailed(ClickHouseErrors.Describe(error));
                shard.SummariseAgain();
            }
        }
    }

    internal async Task SummariseAsync(CancellationToken cancel)
    {
        // A sensor that has become held needs summaries for its whole past. So does each one after a start.
        ulong fingerprint = await shard.Writer.OneAsync(
            "SELECT groupBitXor(sensor_id) FROM held_sensors",
            row => row.GetFieldValue<ulong>(0),
            cancel
        );
        if (fingerprint != heldSensors)
        {
            heldSensors = fingerprint;
            shard.SummariseAgain();
        }

        // An hour's last samples arrive a little after its end.
        long end = Timestamps.BucketStart(Timestamps.Now - Interval.Nanoseconds(), Tier.Hour.Width);
        foreach (Window changed in shard.Unsummarised.TakeBefore(end))
        {
            var hours = new Window(
                long.CreateSaturating((Int128)changed.From - Tier.Hour.Width.Nanoseconds()),
                Math.Min(changed.To + Tier.Hour.Width.Nanoseconds(), end)
            );
            foreach (
                long day in await shard.Writer.RowsAsync(StepSummaries.Days(hours), row => row.GetInt64(0), cancel)
            )
            {
                await SummariseDayAsync(new Window(StartOf(day), Math.Min(StartOf(day + 1), end)), cancel);
            }
        }
    }

    private static long StartOf(long day) =>
        long.CreateSaturating((Int128)day * StepSummaries.SecondsPerDay * Timestamps.NanosecondsPerSecond);

    private async Task SummariseDayAsync(Window day, CancellationToken cancel)
    {
        List<UnsummarisedHour> missing = await shard.Writer.RowsAsync(
            StepSummaries.Missing(day),
            row => new UnsummarisedHour(row.GetFieldValue<ulong>(0), row.GetInt64(1), row.GetFieldValue<ulong>(2)),
            cancel
        );
        List<UnsummarisedHour> batch = [];
        ulong samples = 0;
        foreach ((int index, UnsummarisedHour hour) in missing.Index())
        {
            batch.Add(hour);
            samples += hour.Samples;
            if (batch.Count == MaxHours || samples >= MaxSamples || index == missing.Count - 1)
            {
                await InsertAsync(batch, cancel);
                batch.Clear();
                samples = 0;
            }
        }
    }

    private async Task InsertAsync(List<UnsummarisedHour> hours, CancellationToken cancel)
    {
        await shard.Maintenance.WaitAsync(cancel);
        try
        {
            foreach (Tier tier in Tier.Rollups)
            {
                await shard.Writer.ExecuteAsync(StepSummaries.Insert(tier, hours), cancel);
            }
        }
        finally
        {
            shard.Maintenance.Release();
        }
    }
}
