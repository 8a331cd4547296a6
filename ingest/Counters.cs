using SciTS.Core.Recording;

namespace SciTS.Ingest;

internal sealed class Counter
{
    private long value;

    public long Value => Interlocked.Read(ref value);

    public void Add(long amount = 1) => Interlocked.Add(ref value, amount);
}

/// <summary>What has happened since the start. <c>Metrics</c> says what each means.</summary>
internal sealed class Counters
{
    public Counter SamplesAccepted { get; } = new();

    public Counter WritesAccepted { get; } = new();

    public Counter WritesRepeated { get; } = new();

    public Counter LinesRefused { get; } = new();

    public IReadOnlyDictionary<Refusal, Counter> RequestsRefused { get; } =
        Enum.GetValues<Refusal>().ToDictionary(cause => cause, _ => new Counter());

    public Counter Syncs { get; } = new();

    public Counter TornTails { get; } = new();

    public Counter DamagedPlaces { get; } = new();

    public Counter SamplesSetAside { get; } = new();

    public Counter BlocksSetAside { get; } = new();

    public Counter SamplesStored { get; } = new();

    public Counter BlocksStored { get; } = new();

    public Counter StoreFailures { get; } = new();

    public Counter EngineRestarts { get; } = new();
}
