using System.Numerics;
using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>Reads what the variables have missed from the server's history, while live values go on.</summary>
internal sealed class HistoryBackfill(ServerRecording record, Session session)
{
    private const int ValuesInReply = 50_000;
    private const int MaxFailedReads = 6;
    private const long MinRounding = 8 * Timestamps.NanosecondsPerSecond;

    // A historian may write in batches, so a history that ends too early is asked again after these times.
    private static readonly TimeSpan[] RetryDelays = [TimeSpan.FromSeconds(2), TimeSpan.FromSeconds(10)];
    private static readonly TimeSpan CheckInterval = TimeSpan.FromMilliseconds(500);

    private int maxNodesInRequest = 500;
    private bool asksForBounds = true;

    public async Task RunAsync(CancellationToken cancel)
    {
        while (true)
        {
            if (record.State.PendingGaps > 0)
            {
                await ReadDueGapsAsync(cancel);
            }

            await Task.Delay(CheckInterval, cancel);
        }
    }

    private async Task ReadDueGapsAsync(CancellationToken cancel)
    {
        long now = Timestamps.Now;
        List<HistoryRead> due = [];
        foreach (Variable variable in record.State.Variables.Where(variable => variable.PendingGaps.Length > 0))
        {
            due.AddRange(
                variable
                    .PendingGaps.Where(pending => pending.DueAt <= now)
                    .Select(pending => new HistoryRead(variable, pending))
            );
        }

        // A request has one time range, so gaps with similar ranges are read together.
        foreach (IGrouping<(int, long, long), HistoryRead> similar in due.GroupBy(RoundedRangeOf))
        {
            foreach (HistoryRead[] part in similar.Chunk(Math.Min(maxNodesInRequest, session.Sizes.History.Max)))
            {
                await ReadAsync(part, cancel);
            }
        }
    }

    // Each failure quarters the page, in case the reply was too large.
    private static uint PageSizeOf(HistoryRead[] readings)
    {
        int usual = Math.Min(ValuesInReply / readings.Length, 10_000);
        int failures = readings.Max(reading => reading.Pending.FailedReads);
        return (uint)Math.Max(2, usual >> (2 * failures));
    }

    private static (int, long, long) RoundedRangeOf(HistoryRead reading)
    {
        int scale = BitOperations.Log2((ulong)Math.Max(MinRounding, reading.Pending.To.Time - reading.Start));
        return (scale, reading.Start >> scale, reading.Pending.To.Time >> scale);
    }

    private async Task ReadAsync(HistoryRead[] readings, CancellationToken cancel)
    {
        var range = new HistoryRange(
            readings.Min(reading => reading.Start) - HistoryRead.Tolerance,
            readings.Max(reading => reading.Pending.To.Time) + HistoryRead.Tolerance,
            PageSizeOf(readings),
            asksForBounds
        );
        bool CanRead(HistoryRead reading) =>
            reading.Variable.IsWanted && record.Gaps.UsesHistory && reading.Pending.FailedReads < MaxFailedReads;

        HistoryRead[] open = Array.FindAll(readings, CanRead);
        while (open.Length > 0)
        {
            // A failure is counted in advance, because a request that makes the server hang up must not be repeated for
            // ever.
            foreach (HistoryRead reading in open)
            {
                reading.Pending.FailedReads++;
            }

            List<HistoryPage> pages = await session.ReadHistoryAsync(
                [.. open.Select(reading => (reading.Variable.Found!.Node, reading.Continuation))],
                range
            );
            foreach ((HistoryRead reading, HistoryPage page) in open.Zip(pages))
            {
                await StoreAsync(reading, page, cancel);
            }

            await record.Outbox.CommitAsync(cancel);
            open = Array.FindAll(open, reading =>
                reading.Continuation.Count > 0 && !StatusCodes.IsBad(reading.Status) && CanRead(reading)
            );
        }

        foreach (HistoryRead reading in readings)
        {
            Conclude(reading, isFinal: !CanRead(reading), readings.Length, range.WithBounds);
        }
    }

    private async Task StoreAsync(HistoryRead reading, HistoryPage page, CancellationToken cancel)
    {
        reading.Status = page.Status;
        reading.Continuation = page.Continuation;
        if (!StatusCodes.IsAboutSize(page.Status))
        {
            reading.Pending.FailedReads -= 1;
        }

        foreach ((DataValue value, long time) in reading.Pick(page.Values))
        {
            record.Writer.Write(reading.Variable, value, time, isNewest: false);
            record.State.Changed(reading.Variable);
            record.Counts.ValuesHealed++;
            if (record.Outbox.IsFull)
            {
                await record.Outbox.CommitAsync(cancel);
            }
        }
    }

    private void Conclude(HistoryRead reading, bool isFinal, int readTogether, bool withBounds)
    {
        PendingGap pending = reading.Pending;
        if (reading.Status == StatusCodes.BadNoContinuationPoints && readTogether > 1)
        {
            maxNodesInRequest = Math.Min(maxNodesInRequest, readTogether / 2);
        }
        else if (reading.Status == StatusCodes.BadBoundNotSupported && withBounds)
        {
            asksForBounds = false;
        }
        else if (StatusCodes.IsAboutSize(reading.Status) && !isFinal)
        {
            pending.DueAt = 0;
        }
        else if (reading.IsComplete || isFinal || (!reading.HasPicked && pending.Attempts == RetryDelays.Length))
        {
            reading.Variable.HistoryRefusal = StatusCodes.IsBad(reading.Status) ? reading.Status : null;
            record.Gaps.ClosePendingGap(reading.Variable, pending, reading.Unknown());
        }
        else if (!reading.HasPicked)
        {
            pending.DueAt = Timestamps.Now + RetryDelays[pending.Attempts].Nanoseconds();
            pending.Attempts++;
        }
    }
}
