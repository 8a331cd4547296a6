using System.Diagnostics.Metrics;

namespace SciTS.Core;

/// <summary>
/// A count since the start of the process, published on a <see cref="Meter"/>. It is observed rather than pushed, so
/// that it shows as 0 before its first event, and so that a listener which starts late misses nothing.
/// </summary>
public sealed class CumulativeCounter
{
    private long value;

    /// <summary>Makes a counter that its owner publishes, as one of several that differ by a tag.</summary>
    public CumulativeCounter() { }

    public CumulativeCounter(Meter meter, string name, string description) =>
        meter.CreateObservableCounter(name, () => Value, description: description);

    public long Value => Interlocked.Read(ref value);

    public void Add(long amount = 1) => Interlocked.Add(ref value, amount);
}
