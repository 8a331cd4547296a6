namespace SciTS.Core;

/// <summary>Samples in columns. The arrays are made once and refilled, so that no row costs an allocation.</summary>
public sealed class SampleBatch(int capacity)
{
    private readonly long[] times = new long[capacity];
    private readonly ulong[] sensors = new ulong[capacity];
    private readonly double[] values = new double[capacity];

    public int Count { get; private set; }

    /// <summary>Nanoseconds since the Unix epoch, UTC.</summary>
    public Span<long> Times => times.AsSpan(0, Count);

    public Span<ulong> Sensors => sensors.AsSpan(0, Count);

    public Span<double> Values => values.AsSpan(0, Count);

    /// <summary>Sets the number of rows. The caller then fills every column.</summary>
    public void Resize(int count)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan((uint)count, (uint)times.Length, nameof(count));
        Count = count;
    }
}
