using System.Diagnostics.Metrics;
using SciTS.Core;

namespace SciTS.Ingest.Spool;

/// <summary>What has happened to samples since the start, on their way through the spool into ClickHouse.</summary>
public sealed class SpoolMetrics(Meter meter)
{
    public CumulativeCounter SamplesAccepted { get; } =
        new(meter, "scits.samples_accepted", "Samples that were acknowledged.");

    public CumulativeCounter SamplesStored { get; } =
        new(meter, "scits.samples_stored", "Samples that were put into ClickHouse.");

    public CumulativeCounter SamplesRepeated { get; } =
        new(meter, "scits.samples_repeated", "Samples that the store had already, and did not store again.");

    public CumulativeCounter SamplesUnchecked { get; } =
        new(
            meter,
            "scits.samples_unchecked",
            "Samples that were left out because the raw samples to compare them with have expired."
        );

    public CumulativeCounter SamplesSetAside { get; } =
        new(
            meter,
            "scits.samples_set_aside",
            "Acknowledged samples that were damaged, or that ClickHouse will never take."
        );

    internal CumulativeCounter WritesAccepted { get; } =
        new(meter, "scits.writes_accepted", "Requests and deliveries that were acknowledged.");

    internal CumulativeCounter WritesRepeated { get; } =
        new(meter, "scits.writes_repeated", "Deliveries that came again with the same checkpoint, and were left out.");

    internal CumulativeCounter Syncs { get; } =
        new(meter, "scits.spool_syncs", "Syncs of the spool. Writes that wait together share one.");

    internal CumulativeCounter TornTails { get; } =
        new(meter, "scits.spool_torn_tails", "Cut-off writes that were removed from the spool's end.");

    internal CumulativeCounter DamagedPlaces { get; } =
        new(meter, "scits.spool_damaged_places", "Places in the spool that were found damaged.");

    internal CumulativeCounter BlocksSetAside { get; } =
        new(meter, "scits.blocks_set_aside", "Inserts that ClickHouse will never take.");

    internal CumulativeCounter BlocksStored { get; } =
        new(meter, "scits.blocks_stored", "Blocks that were put into ClickHouse.");

    internal CumulativeCounter StoreFailures { get; } =
        new(meter, "scits.clickhouse_failures", "Failed attempts to reach ClickHouse or to write to it.");

    internal void AddGauge(string name, string? unit, string description, Func<double> read) =>
        meter.CreateObservableGauge(name, read, unit, description);
}
