namespace SciTS.Benchmark.Mixed;

/// <summary>The last row of a batch, and when that batch was acknowledged.</summary>
internal readonly record struct Receipt(ulong Sensor, long Time, TimeSpan Acknowledged);

/// <summary>
/// Which rows have been sent, and which acknowledged by when. It remembers only as far back as the limit on freshness.
/// </summary>
/// <param name="loaded">The rows of the history.</param>
internal sealed class WriteLedger(long loaded, TimeSpan freshness)
{
    private readonly Lock state = new();

    // Batches that were acknowledged before an earlier one, as first row and end row.
    private readonly Dictionary<long, long> ahead = [];
    private readonly Queue<(TimeSpan At, long Rows)> recent = [];
    private (long Overdue, long Acknowledged, long Sent) rows = (loaded, loaded, loaded);
    private TaskCompletionSource<Receipt?>? waiting;
    private bool closed;

    /// <summary>No row from this one on has left the client.</summary>
    public long Sent
    {
        get
        {
            lock (state)
            {
                return rows.Sent;
            }
        }
    }

    /// <summary>Counts the rows that were acknowledged without a gap, both one freshness limit ago and now.</summary>
    public (long Overdue, long Acknowledged) At(TimeSpan now)
    {
        lock (state)
        {
            Forget(now);
            return (rows.Overdue, rows.Acknowledged);
        }
    }

    public void Sending(long endRow)
    {
        lock (state)
        {
            rows.Sent = Math.Max(rows.Sent, endRow);
        }
    }

    public void Acknowledge(long firstRow, long endRow, Receipt receipt)
    {
        lock (state)
        {
            ahead[firstRow] = endRow;
            while (ahead.Remove(rows.Acknowledged, out long end))
            {
                rows.Acknowledged = end;
            }

            recent.Enqueue((receipt.Acknowledged, rows.Acknowledged));
            Forget(receipt.Acknowledged);
            waiting?.SetResult(receipt);
            waiting = null;
        }
    }

    /// <returns>The next batch to be acknowledged, or null when there will be none.</returns>
    public Task<Receipt?> NextAsync()
    {
        lock (state)
        {
            if (closed)
            {
                return Task.FromResult<Receipt?>(null);
            }

            waiting ??= new(TaskCreationOptions.RunContinuationsAsynchronously);
            return waiting.Task;
        }
    }

    public void Close()
    {
        lock (state)
        {
            waiting?.SetResult(null);
            waiting = null;
            closed = true;
        }
    }

    private void Forget(TimeSpan now)
    {
        while (recent.TryPeek(out (TimeSpan At, long Rows) oldest) && oldest.At < now - freshness)
        {
            rows.Overdue = recent.Dequeue().Rows;
        }
    }
}
