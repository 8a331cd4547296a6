using System.Diagnostics;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>Collects one server's samples and gaps, and makes them durable together with its state.</summary>
internal sealed class Outbox(
    ILocalSink sink,
    string source,
    string? checkpoint,
    Journal journal,
    RecordingState state,
    Counts counts,
    ILogger log
) : IDisposable
{
    // With one value of the largest size from each of the three loops on top, it is still within the spool's limit.
    private const int FullWeight = 150_000;
    private const int FullTextBytes = 8 << 20;

    private static readonly TimeSpan Retry = TimeSpan.FromMilliseconds(250);
    private static readonly TimeSpan AlivePeriod = TimeSpan.FromSeconds(10);

    private readonly SemaphoreSlim turn = new(1);
    private readonly Dictionary<ulong, Gap> refused = [];
    private Delivery sending = new();
    private bool isJournalled;
    private Stopwatch? sinceAlive;

    /// <summary>A sensor that the store will not take, with the reason. Its samples are dropped.</summary>
    public event Action<string, RefusedException>? SensorRefused;

    /// <summary>What the next commit will store. It is another object after each.</summary>
    public Delivery Pending { get; private set; } = new();

    public int AnnouncementRound => sink.AnnouncementRound;

    /// <summary>Whether to commit before adding more.</summary>
    public bool IsFull =>
        Pending.Samples.Count + (3 * Pending.Samples.TextCount) + Pending.Gaps.Count >= FullWeight
        || Pending.Samples.TextBytes >= FullTextBytes;

    /// <summary>Whether to commit even if nothing is pending, so that the store knows that the bridge runs.</summary>
    public bool IsAliveDue => sinceAlive is null || sinceAlive.Elapsed >= AlivePeriod;

    /// <summary>Why the spool takes nothing just now.</summary>
    public ScitsException? Blockage { get; private set; }

    /// <summary>
    /// Returns when all that was added before the call is durable. It waits for as long as the spool is full.
    /// </summary>
    public async Task CommitAsync(CancellationToken cancel)
    {
        await turn.WaitAsync(cancel);
        try
        {
            // A commit that was cancelled goes first, because its checkpoint comes before the next.
            await SendAsync(cancel);
            if (IsAliveDue)
            {
                ReportAlive(Timestamps.Now);
            }

            Delivery emptied = sending;
            sending = Pending;
            Pending = emptied;
            isJournalled = false;
            sending.Checkpoint = new Checkpoint(source, checkpoint, journal.Prepare(state));
            await SendAsync(cancel);
        }
        finally
        {
            turn.Release();
        }
    }

    /// <summary>It goes with the samples, so that it stops when they cannot be stored.</summary>
    public void ReportAlive(long until)
    {
        Pending.Gaps.Add(Gap.Alive(source, until));
        sinceAlive = Stopwatch.StartNew();
    }

    public void Dispose() => turn.Dispose();

    private async Task SendAsync(CancellationToken cancel)
    {
        while (sending.Checkpoint is not null)
        {
            try
            {
                await WriteAsync();
            }
            catch (Exception error)
                when (error is RefusedException { IsTemporary: true } or IOException or UnauthorizedAccessException)
            {
                if (Blockage is null)
                {
                    log.StoreRefusesValues((error as ScitsException)?.Problem ?? error.Message);
                }

                Blockage =
                    error as ScitsException
                    ?? new RunException(error.Message, "Check that folder's permissions and its free space.");
                await Task.Delay(Retry, cancel);
            }
        }

        if (Blockage is not null)
        {
            Blockage = null;
            log.StoreTakesValuesAgain();
        }
    }

    private async Task WriteAsync()
    {
        if (!isJournalled)
        {
            journal.Write();
            isJournalled = true;
        }

        DropRefusedSamples();
        try
        {
            await sink.WriteAsync(sending, CancellationToken.None);
        }
        catch (RefusedException refusal) when (IsAboutSensors(refusal) && sending.Catalog.Count > 0)
        {
            await AnnounceAsync(sending.Catalog.ToArray());
            sending.Catalog.Clear();
            return;
        }

        checkpoint = sending.Checkpoint!.Value;
        sending.Clear();
        journal.DropEarlierGenerations();
    }

    private static bool IsAboutSensors(RefusedException refusal) =>
        refusal.Cause is Refusal.TooManySensors or Refusal.Collision or Refusal.TooLarge;

    // This bisects the sensors to find those that the store refuses, so that they stop no others.
    private async Task AnnounceAsync(ArraySegment<SensorChange> sensors)
    {
        var names = new Delivery();
        names.Catalog.AddRange(sensors);
        try
        {
            await sink.WriteAsync(names, CancellationToken.None);
        }
        catch (RefusedException refusal) when (IsAboutSensors(refusal) && sensors.Count == 1)
        {
            refused.TryAdd(
                SensorNames.IdOf(sensors[0].Name),
                new Gap(source, sensors[0].Name, long.MaxValue, 0, GapTracker.StoreRefuses)
            );
            SensorRefused?.Invoke(sensors[0].Name, refusal);
        }
        catch (RefusedException refusal) when (IsAboutSensors(refusal))
        {
            await AnnounceAsync(sensors[..(sensors.Count / 2)]);
            await AnnounceAsync(sensors[(sensors.Count / 2)..]);
        }
    }

    private void DropRefusedSamples()
    {
        SampleBatch samples = sending.Samples;
        if (refused.Count == 0 || !samples.Sensors.ToArray().Any(refused.ContainsKey))
        {
            return;
        }

        var all = Enumerable
            .Range(0, samples.Count)
            .Select(row => (samples.Sensors[row], samples.Times[row], samples.ValueAt(row), samples.Statuses[row]))
            .ToList();
        samples.Resize(0);
        foreach ((ulong sensor, long time, SampleValue value, uint status) in all)
        {
            if (refused.TryGetValue(sensor, out Gap? gap))
            {
                counts.ValuesRefused++;
                gap = gap with { Start = Math.Min(gap.Start, time), End = Math.Max(gap.End, time + 1) };
                refused[sensor] = gap;
                sending.Gaps.Add(gap);
            }
            else
            {
                samples.Add(sensor, time, value, status);
            }
        }
    }
}
