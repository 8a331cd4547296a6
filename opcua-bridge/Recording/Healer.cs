using System.Numerics;
using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>Reads the variables' holes from the server's history, beside the live values.</summary>
internal sealed class Healer(ServerRecord record, Session session)
{
    private const int ValuesInReply = 50_000;
    private const int MostMishaps = 6;
    private const long LeastSlack = 8 * Timestamps.NanosecondsPerSecond;

    // A historian may write in batches, so a history that ends too early is asked again after these times.
    private static readonly TimeSpan[] Patience = [TimeSpan.FromSeconds(2), TimeSpan.FromSeconds(10)];
    private static readonly TimeSpan Turn = TimeSpan.FromMilliseconds(500);

    private int mostAtOnce = 500;
    private bool asksForBounds = true;

    public async Task RunAsync(CancellationToken cancel)
    {
        for (; ; await Task.Delay(Turn, cancel))
        {
            if (record.State.Holes == 0)
            {
                continue;
            }

            long now = Timestamps.Now;
            List<HoleReading> due = [];
            foreach (Variable variable in record.State.Variables.Where(variable => variable.Holes.Length > 0))
            {
                due.AddRange(
                    variable.Holes.Where(hole => hole.DueAt <= now).Select(hole => new HoleReading(variable, hole))
                );
            }

            // A request has one time range, so holes that lie alike go together.
            foreach (IGrouping<(int, long, long), HoleReading> alike in due.GroupBy(PlaceOf))
            {
                foreach (HoleReading[] part in alike.Chunk(Math.Min(mostAtOnce, session.Sizes.History.Most)))
                {
                    await ReadAsync(part, cancel);
                }
            }
        }
    }

    private static (int, long, long) PlaceOf(HoleReading reading)
    {
        int scale = BitOperations.Log2((ulong)Math.Max(LeastSlack, reading.Hole.To.Time - reading.Start));
        return (scale, reading.Start >> scale, reading.Hole.To.Time >> scale);
    }

    private async Task ReadAsync(HoleReading[] readings, CancellationToken cancel)
    {
        var range = new HistoryRange(
            readings.Min(reading => reading.Start) - HoleReading.Tolerance,
            readings.Max(reading => reading.Hole.To.Time) + HoleReading.Tolerance,
            (uint)
                Math.Max(
                    2,
                    Math.Min(ValuesInReply / readings.Length, 10_000)
                        >> (2 * readings.Max(reading => reading.Hole.Mishaps))
                ),
            asksForBounds
        );
        bool CanRead(HoleReading reading) =>
            reading.Variable.IsWanted && record.Gaps.UsesHistory && reading.Hole.Mishaps < MostMishaps;

        for (HoleReading[] open = Array.FindAll(readings, CanRead); open.Length > 0; )
        {
            // Counted beforehand, because a request that makes the server hang up must not be repeated for ever.
            foreach (HoleReading reading in open)
            {
                reading.Hole.Mishaps++;
            }

            List<HistoryPage> pages = await session.ReadHistoryAsync(
                [.. open.Select(reading => (reading.Variable.Found!.Node, reading.Continuation))],
                range
            );
            foreach ((HoleReading reading, HistoryPage page) in open.Zip(pages))
            {
                await StoreAsync(reading, page, cancel);
            }

            await record.Outbox.CommitAsync(cancel);
            open = Array.FindAll(open, reading =>
                reading.Continuation.Count > 0 && !StatusCodes.IsBad(reading.Status) && CanRead(reading)
            );
        }

        foreach (HoleReading reading in readings)
        {
            Conclude(reading, isFinal: !CanRead(reading), readings.Length, range.WithBounds);
        }
    }

    private async Task StoreAsync(HoleReading reading, HistoryPage page, CancellationToken cancel)
    {
        reading.Status = page.Status;
        reading.Continuation = page.Continuation;
        if (!StatusCodes.IsAboutSize(page.Status))
        {
            reading.Hole.Mishaps -= 1;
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

    private void Conclude(HoleReading reading, bool isFinal, int readTogether, bool withBounds)
    {
        Hole hole = reading.Hole;
        if (reading.Status == StatusCodes.BadNoContinuationPoints && readTogether > 1)
        {
            mostAtOnce = Math.Min(mostAtOnce, readTogether / 2);
        }
        else if (reading.Status == StatusCodes.BadBoundNotSupported && withBounds)
        {
            asksForBounds = false;
        }
        else if (StatusCodes.IsAboutSize(reading.Status) && !isFinal)
        {
            hole.DueAt = 0;
        }
        else if (reading.IsComplete || isFinal || (!reading.HasPicked && hole.Attempts == Patience.Length))
        {
            reading.Variable.HistoryRefusal = StatusCodes.IsBad(reading.Status) ? reading.Status : null;
            record.Gaps.CloseHole(reading.Variable, hole, reading.Unknown());
        }
        else if (!reading.HasPicked)
        {
            hole.DueAt = Timestamps.Now + Patience[hole.Attempts++].Nanoseconds();
        }
    }
}
