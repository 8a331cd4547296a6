using System.Diagnostics;
using System.Globalization;
using System.Text;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Http;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Serving;

/// <param name="Cause">Its label, where one name has several.</param>
internal sealed record Metric(
    string Name,
    string Unit,
    string Help,
    Func<double> Read,
    bool IsCounter = false,
    string? Cause = null
);

/// <summary>
/// The store's own figures: for Prometheus, and as the <c>scits.*</c> sensors, which go through the spool like any
/// others.
/// </summary>
internal sealed class Metrics(Pipeline pipeline, string host)
{
    private static readonly TimeSpan Period = TimeSpan.FromSeconds(5);

    private readonly Metric[] all = Of(pipeline, pipeline.Counters);

    public string AsPrometheusText()
    {
        var text = new StringBuilder();
        foreach (
            IGrouping<string, Metric> family in all.GroupBy(metric =>
                $"scits_{metric.Name}{(metric.IsCounter ? "_total" : "")}"
            )
        )
        {
            Metric first = family.First();
            text.Append(
                CultureInfo.InvariantCulture,
                $"# HELP {family.Key} {first.Help}\n# TYPE {family.Key} {(first.IsCounter ? "counter" : "gauge")}\n"
            );
            foreach (Metric metric in family)
            {
                text.Append(
                    CultureInfo.InvariantCulture,
                    $"{family.Key}{(metric.Cause is null ? "" : $"{{cause=\"{metric.Cause}\"}}")} "
                        + $"{metric.Read():0.###}\n"
                );
            }
        }

        return text.ToString();
    }

    /// <summary>Records the sensors until it is cancelled, and then once more, so that no count is missed.</summary>
    public async Task RecordAsync(CancellationToken cancel)
    {
        Metric[] recorded =
        [
            .. all,
            RateOf(pipeline.Counters.SamplesAccepted, "samples_accepted", "Samples acknowledged a second."),
            RateOf(pipeline.Counters.SamplesStored, "samples_stored", "Samples put into ClickHouse a second."),
        ];
        bool isDescribed = false;
        for (
            bool isLast = false;
            !isLast;
            await Task.Delay(Period, cancel).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing)
        )
        {
            isLast = cancel.IsCancellationRequested;
            try
            {
                await pipeline.Spool.WriteAsync(Sample(recorded, describe: !isDescribed), CancellationToken.None);
                isDescribed = true;
            }
            catch (Exception error) when (error is RefusedException or IOException)
            {
                // The counters are cumulative, so the next reading that gets through makes up for this one.
            }
        }
    }

    private static Metric[] Of(Pipeline pipeline, Counters counters)
    {
        static Metric Count(string name, Counter counter, string help) =>
            new(name, "", help, () => counter.Value, IsCounter: true);

        return
        [
            Count("samples_accepted", counters.SamplesAccepted, "Samples that were acknowledged."),
            Count("samples_stored", counters.SamplesStored, "Samples that were put into ClickHouse."),
            Count("writes_accepted", counters.WritesAccepted, "Requests and deliveries that were acknowledged."),
            Count(
                "writes_repeated",
                counters.WritesRepeated,
                "Repeated requests, which were acknowledged and not stored again."
            ),
            Count(
                "lines_refused",
                counters.LinesRefused,
                "Lines that could not be parsed, or whose sensor was refused."
            ),
            .. counters.RequestsRefused.Select(refused =>
                Count("requests_refused", refused.Value, "Requests that were refused, wholly or in part.") with
                {
                    Cause = ApiJson.NameOf(refused.Key),
                }
            ),
            Count("spool_syncs", counters.Syncs, "Syncs of the spool. Writes that wait together share one."),
            Count("spool_torn_tails", counters.TornTails, "Cut-off writes that were removed from the spool's end."),
            Count("spool_damaged_places", counters.DamagedPlaces, "Places in the spool that were found damaged."),
            Count(
                "samples_set_aside",
                counters.SamplesSetAside,
                "Acknowledged samples that were damaged, or that ClickHouse will never take."
            ),
            Count("blocks_set_aside", counters.BlocksSetAside, "Inserts that ClickHouse will never take."),
            Count("blocks_stored", counters.BlocksStored, "Blocks that were put into ClickHouse."),
            Count(
                "clickhouse_failures",
                counters.StoreFailures,
                "Failed attempts to reach ClickHouse or to write to it."
            ),
            Count("engine_restarts", counters.EngineRestarts, "Restarts of the embedded ClickHouse."),
            new("set_aside_files", "", "Files of set-aside samples that nobody has dealt with yet.", () =>
                pipeline.Disk.SetAsideFiles().Count
            ),
            new("clickhouse_up", "", "1 while ClickHouse takes writes.", () => pipeline.Trouble is null ? 1 : 0),
            new("spool_bytes", "B", "Size of the spool, which counts towards spool.max_size.", () =>
                pipeline.Spool.Bytes
            ),
            new("spool_unsent_bytes", "B", "Bytes in the spool that are not yet in ClickHouse.", () =>
                pipeline.Queues.UnsentBytes()
            ),
            new("spool_unsent_samples", "", "Acknowledged samples that are not yet in ClickHouse.", () =>
                pipeline.Queues.UnsentSamples
            ),
            new("spool_oldest_unsent_seconds", "s", "How long the oldest of those has waited.", () =>
                SecondsSince(pipeline.Queues.OldestUnsent)
            ),
            new("spool_disk_free_bytes", "B", "Free space on the spool's disk.", () => pipeline.Disk.Space().Free),
            new("sensors", "", "Sensors that count towards limits.sensors.", () => pipeline.Spool.Sensors.Count),
            new("memory_bytes", "B", "Resident memory of scits serve, without ClickHouse.", () =>
                Environment.WorkingSet
            ),
        ];
    }

    private static double SecondsSince(long? time) => Math.Max(0, (Timestamps.Now - time) / 1e9 ?? 0);

    private static Metric RateOf(Counter counter, string name, string help)
    {
        long value = counter.Value;
        long at = Stopwatch.GetTimestamp();
        return new Metric($"{name}_per_second", "1/s", help, () =>
        {
            long before = value;
            double seconds = Stopwatch.GetElapsedTime(at).TotalSeconds;
            value = counter.Value;
            at = Stopwatch.GetTimestamp();
            return Math.Round((value - before) / Math.Max(seconds, 1), 1);
        });
    }

    private Delivery Sample(Metric[] metrics, bool describe)
    {
        var delivery = new Delivery();
        long now = Timestamps.BucketStart(Timestamps.Now, TimeSpan.FromMilliseconds(1));
        foreach (Metric metric in metrics)
        {
            string name = SensorNames.Tagged($"scits.{metric.Name}", ("cause", metric.Cause ?? ""), ("host", host));
            if (describe || !pipeline.Spool.Sensors.IsAnnounced(SensorPrint.Of(name)))
            {
                delivery.Catalog.Add(
                    describe
                        ? new(name)
                        {
                            Unit = metric.Unit,
                            Description = metric.Help,
                            Period = Period,
                        }
                        : new(name)
                );
            }

            delivery.Samples.Add(
                SensorNames.IdOf(name),
                now,
                metric.IsCounter ? SampleValue.Of((long)metric.Read()) : SampleValue.Of(metric.Read())
            );
        }

        return delivery;
    }
}
