namespace SciTS.Benchmark.Results;

/// <summary>
/// The server's machine as Glances saw it. Rates and shares are means since the sample before. Null is a figure that it
/// did not give.
/// </summary>
public sealed record ResourceSample
{
    /// <summary>Since the measurement began.</summary>
    public double Seconds { get; init; }

    /// <summary>Of all cores together, without I/O wait.</summary>
    public double? CpuPercent { get; init; }

    public double? CpuUserPercent { get; init; }

    public double? CpuSystemPercent { get; init; }

    public double? IoWaitPercent { get; init; }

    public double? ContextSwitchesPerSecond { get; init; }

    public double? MemoryUsedBytes { get; init; }

    public double? MemoryPercent { get; init; }

    public double? SwapUsedBytes { get; init; }

    public double? DiskReadBytesPerSecond { get; init; }

    public double? DiskWriteBytesPerSecond { get; init; }

    public double? NetworkReceivedBytesPerSecond { get; init; }

    public double? NetworkSentBytesPerSecond { get; init; }

    /// <summary>The database's processes together, where 100 is one core.</summary>
    public double? DatabaseCpuPercent { get; init; }

    /// <summary>Their resident memory, with what they share counted once.</summary>
    public double? DatabaseMemoryBytes { get; init; }

    public double? DatabaseProcesses { get; init; }

    /// <summary>Weighs each sample by the time that it covers.</summary>
    /// <param name="from">When the time of the first began.</param>
    internal static ResourceSample Mean(IReadOnlyList<ResourceSample> samples, double from)
    {
        double? Of(Func<ResourceSample, double?> figure)
        {
            var known = samples
                .Select(
                    (sample, i) =>
                        (Value: figure(sample), Weight: sample.Seconds - (i == 0 ? from : samples[i - 1].Seconds))
                )
                .Where(part => part.Value is not null && part.Weight > 0)
                .ToList();
            if (known.Count == 0)
            {
                return null;
            }

            return known.Sum(part => part.Value * part.Weight) / known.Sum(part => part.Weight);
        }

        return Combine(samples[^1].Seconds, Of);
    }

    /// <param name="combine">Makes one value of a figure's values in several samples.</param>
    internal static ResourceSample Combine(double seconds, Func<Func<ResourceSample, double?>, double?> combine)
    {
        return new ResourceSample
        {
            Seconds = seconds,
            CpuPercent = combine(sample => sample.CpuPercent),
            CpuUserPercent = combine(sample => sample.CpuUserPercent),
            CpuSystemPercent = combine(sample => sample.CpuSystemPercent),
            IoWaitPercent = combine(sample => sample.IoWaitPercent),
            ContextSwitchesPerSecond = combine(sample => sample.ContextSwitchesPerSecond),
            MemoryUsedBytes = combine(sample => sample.MemoryUsedBytes),
            MemoryPercent = combine(sample => sample.MemoryPercent),
            SwapUsedBytes = combine(sample => sample.SwapUsedBytes),
            DiskReadBytesPerSecond = combine(sample => sample.DiskReadBytesPerSecond),
            DiskWriteBytesPerSecond = combine(sample => sample.DiskWriteBytesPerSecond),
            NetworkReceivedBytesPerSecond = combine(sample => sample.NetworkReceivedBytesPerSecond),
            NetworkSentBytesPerSecond = combine(sample => sample.NetworkSentBytesPerSecond),
            DatabaseCpuPercent = combine(sample => sample.DatabaseCpuPercent),
            DatabaseMemoryBytes = combine(sample => sample.DatabaseMemoryBytes),
            DatabaseProcesses = combine(sample => sample.DatabaseProcesses),
        };
    }
}
