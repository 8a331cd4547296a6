namespace SciTS.Benchmark.Results;

/// <summary>
/// The server's machine as Glances saw it. Rates and shares are means since the sample before. Null is a figure that it
/// did not give.
/// </summary>
internal sealed record ResourceSample
{
    /// <summary>The time since the measurement began.</summary>
    public double Seconds { get; init; }

    /// <summary>The use of all cores together, without I/O wait.</summary>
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
    /// <param name="from">The start of the time that the first sample covers.</param>
    public static ResourceSample Mean(IReadOnlyList<ResourceSample> samples, double from)
    {
        double? Of(Func<ResourceSample, double?> figure)
        {
            double weighted = 0;
            double covered = 0;
            double previous = from;
            foreach (ResourceSample sample in samples)
            {
                double seconds = sample.Seconds - previous;
                previous = sample.Seconds;
                if (seconds > 0 && figure(sample) is { } value)
                {
                    weighted += value * seconds;
                    covered += seconds;
                }
            }

            return covered > 0 ? weighted / covered : null;
        }

        return Combine(samples[^1].Seconds, Of);
    }

    /// <param name="combine">Makes one value of a figure's values in several samples.</param>
    public static ResourceSample Combine(double seconds, Func<Func<ResourceSample, double?>, double?> combine)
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
