using System.Text.Json;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Server.DataFlow;
using SciTS.Server.Settings;
using SciTS.Store.Queries;

namespace SciTS.Server.Monitoring;

/// <summary>
/// Records the <see cref="DowntimeGaps"/> of the time since the last run, and heals them as late samples come. Only
/// ClickHouse knows which sensors are held, so a downtime waits in a checkpoint for as long as that is away.
/// </summary>
internal sealed class DowntimeRecorder(Pipeline pipeline, ServeSettings settings, ILogger logger) : BackgroundService
{
    private const string CheckpointSource = "downtime";
    private const int GapsInDelivery = 20_000;

    // More would not fit into a checkpoint.
    private const int MaxWaiting = 200;

    private static readonly TimeSpan Period = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan StartTimeout = TimeSpan.FromSeconds(3);

    private readonly List<Downtime> waiting = [];
    private long neededOffset = pipeline.Spool.End;
    private long oldestUncheckedSample = long.MaxValue;
    private bool hasLoggedFailure;

    /// <summary>Is to be called before this run writes anything else, since that hides when the last one ended.</summary>
    public async Task NoteDowntimeAsync(CancellationToken cancel)
    {
        string? saved = await pipeline.Spool.CheckpointAsync(CheckpointSource, cancel);
        waiting.AddRange(JsonSerializer.Deserialize<List<Downtime>>(saved ?? "[]")!);
        if (pipeline.Spool.LastRunEndedAt is not { } start || start >= pipeline.Spool.OpenedAt)
        {
            return;
        }

        if (waiting.Count == MaxWaiting)
        {
            start = waiting[^1].Start;
            waiting.RemoveAt(waiting.Count - 1);
        }

        waiting.Add(new Downtime(start, pipeline.Spool.OpenedAt));
        await SaveAsync(waiting, cancel);
    }

    // The first answers after a start should know of the gaps already.
    public override async Task StartAsync(CancellationToken cancellationToken)
    {
        using CancellationTokenSource timeout = cancellationToken.OrAfter(StartTimeout);
        await UpdateAsync(timeout.Token);
        await base.StartAsync(cancellationToken);
    }

    protected override async Task ExecuteAsync(CancellationToken stoppingToken)
    {
        using var timer = new PeriodicTimer(Period);
        while (await timer.WaitForNextTickAsync(stoppingToken))
        {
            await UpdateAsync(stoppingToken);
        }
    }

    private async Task UpdateAsync(CancellationToken cancel)
    {
        try
        {
            if (waiting.Count > 0 && await ConnectAsync(cancel) is { } creating)
            {
                foreach (Downtime downtime in waiting)
                {
                    await WriteAsync(await creating.CreateAsync(downtime.Start, downtime.End, cancel), cancel);
                }

                await SaveAsync([], cancel);
                waiting.Clear();
            }

            long oldestStored = pipeline.Shards.Min(shard => shard.Connection.TakeOldestStoredTime());
            oldestUncheckedSample = Math.Min(oldestUncheckedSample, oldestStored);
            if (oldestUncheckedSample < pipeline.Spool.OpenedAt && await ConnectAsync(cancel) is { } healing)
            {
                await WriteAsync(await healing.HealAsync(oldestUncheckedSample, cancel), cancel);
                oldestUncheckedSample = long.MaxValue;
            }
        }
        catch (Exception error) when (error is RefusedException || ClickHouseErrors.IsFailureOrTimeout(error))
        {
            if (!hasLoggedFailure && !cancel.IsCancellationRequested)
            {
                hasLoggedFailure = true;
                logger.DowntimeNotRecorded((error as RefusedException)?.Problem ?? ClickHouseErrors.Describe(error));
            }
        }
    }

    /// <returns>Null until ClickHouse has what the last run left in the spool, and the gaps that were written here.</returns>
    private async Task<DowntimeGaps?> ConnectAsync(CancellationToken cancel)
    {
        bool isReady = pipeline.Failure is null && await pipeline.FlushAsync(neededOffset, Period, cancel);
        return isReady ? new DowntimeGaps(pipeline.Shards[0].Connection.Reader, settings.Name) : null;
    }

    private async Task WriteAsync(List<Gap> gaps, CancellationToken cancel)
    {
        foreach (Gap[] part in gaps.Chunk(GapsInDelivery))
        {
            var delivery = new Delivery();
            delivery.Gaps.AddRange(part);
            await pipeline.Spool.WriteAsync(delivery, cancel);
            neededOffset = pipeline.Spool.End;
        }
    }

    private async Task SaveAsync(List<Downtime> downtimes, CancellationToken cancel)
    {
        string? saved = await pipeline.Spool.CheckpointAsync(CheckpointSource, cancel);
        var checkpoint = new Checkpoint(CheckpointSource, saved, JsonSerializer.Serialize(downtimes));
        await pipeline.Spool.WriteAsync(new Delivery { Checkpoint = checkpoint }, cancel);
    }

    private sealed record Downtime(long Start, long End);
}
