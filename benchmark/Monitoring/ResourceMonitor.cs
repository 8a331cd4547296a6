using System.Diagnostics;
using System.Net;
using System.Text.Json;
using SciTS.Benchmark.Results;
using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Monitoring;

/// <summary>
/// Samples one target's machine through Glances. Its failures are noted, and never fail a measurement. Glances may be
/// one refresh behind for processes, and with --cold its figures include the restarts.
/// </summary>
/// <param name="databaseProcesses">
/// Called for each sample, because processes come and go. A server that we started is followed as a process tree.
/// </param>
internal sealed class ResourceMonitor(ServerAddress address, TimeSpan interval, Func<ProcessFilter> databaseProcesses)
    : IDisposable
{
    private const int FailuresToGiveUp = 3;
    private const int MaxSeries = 300;

    // The kernel counts processor time in hundredths of a second.
    private const double MinSampleSeconds = 0.05;

    private static readonly TimeSpan ReplyLimit = TimeSpan.FromSeconds(5);

    private readonly HttpClient http = HttpClients.For(address);
    private int version = 4;
    private int failuresInARow;

    /// <summary>The last reason why a sample is missing.</summary>
    public string? Failure { get; private set; }

    public Machine? Machine { get; private set; }

    public int? Version => Machine is null ? null : version;

    /// <summary>
    /// Samples just before the work, at each interval, and just after it, so that the samples cover it and little else.
    /// </summary>
    /// <param name="onSample">Takes each sample with the time at which it was taken.</param>
    public async Task WatchAsync(
        Measurement measurement,
        Func<Task> work,
        Action<long, ResourceSample> onSample,
        CancellationToken cancel
    )
    {
        // The first reply is dropped, because it covers the time before the work. In a new Glances 4 it even goes back
        // to the boot.
        string? previous;
        using (GlancesReply? before = await ReadAsync(cancel))
        {
            previous = before?.Fingerprint;

            // Reading it once compiles that code now, and not during the first measurement on the server's cores.
            _ = before?.ToSample(0, databaseProcesses());
        }

        var clock = Stopwatch.StartNew();
        List<ResourceSample> samples = [];
        async Task SampleAsync()
        {
            long now = Timestamps.Now;
            double seconds = clock.Elapsed.TotalSeconds;
            using GlancesReply? reply = await ReadAsync(cancel);
            if (reply is null)
            {
                return;
            }

            bool isFresh = previous is not null && reply.Fingerprint != previous;
            previous = reply.Fingerprint;
            double sinceLast = seconds - (samples.LastOrDefault()?.Seconds ?? 0);
            if (!isFresh || sinceLast < MinSampleSeconds)
            {
                return;
            }

            samples.Add(reply.ToSample(seconds, databaseProcesses()));
            onSample(now, samples[^1]);
            if (samples.Count >= 4 * MaxSeries)
            {
                samples = Thinned(samples);
            }
        }

        Task working = work();
        try
        {
            do
            {
                await working
                    .WaitAsync(interval, CancellationToken.None)
                    .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
                await SampleAsync();
            } while (!working.IsCompleted);
        }
        finally
        {
            await working;
        }

        if (samples.Count > 0)
        {
            measurement.Resources = ResourceSample.Mean(samples, from: 0);
            measurement.ResourceSeries = Thinned(samples);
        }
    }

    public void Dispose() => http.Dispose();

    /// <summary>
    /// Averages samples over equal intervals, so that memory does not grow with a measurement's length.
    /// </summary>
    internal static List<ResourceSample> Thinned(List<ResourceSample> samples)
    {
        List<ResourceSample> means = [];
        double SlotOf(ResourceSample sample) => Math.Ceiling(sample.Seconds / samples[^1].Seconds * MaxSeries);
        foreach (IGrouping<double, ResourceSample> slot in samples.GroupBy(SlotOf))
        {
            means.Add(ResourceSample.Mean([.. slot], from: means.LastOrDefault()?.Seconds ?? 0));
        }

        return means;
    }

    private async Task<GlancesReply?> ReadAsync(CancellationToken cancel)
    {
        if (failuresInARow >= FailuresToGiveUp)
        {
            return null;
        }

        using var limit = CancellationTokenSource.CreateLinkedTokenSource(cancel);
        limit.CancelAfter(ReplyLimit);
        try
        {
            var reply = new GlancesReply(await GetAllAsync(limit.Token));
            if (reply.Machine is { Cores: null, MemoryBytes: null })
            {
                throw new JsonException("The reply has no figures of Glances.");
            }

            Machine = reply.Machine;
            failuresInARow = 0;
            return reply;
        }
        catch (Exception error)
            when (error is HttpRequestException or IOException or JsonException or OperationCanceledException)
        {
            if (!cancel.IsCancellationRequested)
            {
                failuresInARow++;
                Failure =
                    error is OperationCanceledException
                        ? $"It did not answer within {Durations.Format(ReplyLimit)}."
                        : error.Message;
            }

            return null;
        }
    }

    // Each version answers only under its own number.
    private async Task<JsonDocument> GetAllAsync(CancellationToken cancel)
    {
        try
        {
            await using Stream body = await http.GetStreamAsync($"api/{version}/all", cancel);
            return await JsonDocument.ParseAsync(body, cancellationToken: cancel);
        }
        catch (HttpRequestException error) when (error.StatusCode == HttpStatusCode.NotFound && version == 4)
        {
            version = 3;
            return await GetAllAsync(cancel);
        }
    }
}
