using SciTS.Core;

namespace SciTS.Benchmark.Data;

/// <summary>The samples of a user's file that every database can hold, in the order of their times.</summary>
public sealed class Recording
{
    public const int MaxSamples = 5_000_000;

    private Recording(
        List<(long Millisecond, int Sensor, double Value)> samples,
        int sensors,
        IReadOnlyList<string> notes
    )
    {
        long first = samples[0].Millisecond;
        Offsets = [.. samples.Select(sample => sample.Millisecond - first)];
        Values = [.. samples.Select(sample => sample.Value)];
        Owners = [.. samples.Select(sample => sample.Sensor)];
        Positions = new int[samples.Count];
        int[] counts = new int[sensors];
        for (int row = 0; row < samples.Count; row++)
        {
            Positions[row] = counts[Owners[row]]++;
            Checksum = SplitMix.Mix(
                SplitMix.At(Checksum + (ulong)Owners[row], Offsets[row]) ^ BitConverter.DoubleToUInt64Bits(Values[row])
            );
        }

        RowsOf = [.. counts.Select(count => new int[count])];
        for (int row = 0; row < samples.Count; row++)
        {
            RowsOf[Owners[row]][Positions[row]] = row;
        }

        Step = Math.Max(1, Offsets[^1] / Math.Max(1, counts.Max() - 1));
        Notes = notes;
    }

    public int Samples => Offsets.Length;

    public int Sensors => RowsOf.Length;

    /// <summary>How the file was understood, and what was left out.</summary>
    public IReadOnlyList<string> Notes { get; }

    internal ulong Checksum { get; }

    /// <summary>The mean milliseconds between two samples of the busiest sensor.</summary>
    internal long Step { get; }

    /// <summary>Milliseconds from the first sample to that of the next repeat.</summary>
    internal long Length => Offsets[^1] + Step;

    /// <summary>Each row's milliseconds since the first.</summary>
    internal long[] Offsets { get; }

    internal double[] Values { get; }

    /// <summary>Each row's sensor. They are numbered in the order of the file.</summary>
    internal int[] Owners { get; }

    /// <summary>Each row's number among its sensor's.</summary>
    internal int[] Positions { get; }

    internal int[][] RowsOf { get; }

    /// <summary>The most samples in any time range of this length, with the file repeated.</summary>
    internal long MaxSamplesWithin(long milliseconds)
    {
        (long repeats, long rest) = Math.DivRem(milliseconds, Length);
        int densest = 0;
        int end = 0;
        for (int first = 0; first < Samples; first++)
        {
            while (OffsetOf(end) < Offsets[first] + rest)
            {
                end++;
            }

            densest = Math.Max(densest, end - first);
        }

        return (repeats * Samples) + densest;
    }

    internal Recording Faster(long times) =>
        new(
            OnePerMillisecond([.. Offsets.Select((offset, row) => (offset / times, Owners[row], Values[row]))]),
            Sensors,
            Notes
        );

    /// <exception cref="InputException">It has too many samples, or too few that can be used.</exception>
    public static Recording From(string name, IEnumerable<SampleBatch> batches)
    {
        Dictionary<ulong, int> numbers = [];
        List<(long Millisecond, int Sensor, double Value)> all = [];
        long unusable = 0;
        foreach (SampleBatch batch in batches)
        {
            for (int row = 0; row < batch.Count; row++)
            {
                // The square of a larger value overflows in a standard deviation.
                if (!(Math.Abs(batch.Values[row]) < 1e150) || !Status.IsGood(batch.Statuses[row]))
                {
                    unusable++;
                    continue;
                }

                // Adding zero turns -0 into 0, because some databases drop the sign.
                double value = batch.Values[row] + 0.0;
                long millisecond = Timestamps.FloorDivide(batch.Times[row], Timestamps.NanosecondsPerMillisecond);
                numbers.TryAdd(batch.Sensors[row], numbers.Count);
                all.Add((millisecond, numbers[batch.Sensors[row]], value));
            }

            if (all.Count > MaxSamples)
            {
                throw new InputException(
                    $"{name} has more than {MaxSamples:N0} samples.",
                    "Give a typical part of it: the benchmark repeats it."
                );
            }
        }

        List<(long Millisecond, int Sensor, double Value)> kept = OnePerMillisecond(all);
        if (kept.Count == 0 || kept[0].Millisecond == kept[^1].Millisecond)
        {
            throw new InputException(
                $"{name} has no numbers at two different times, so it has no rate.",
                "Give a longer file, with numeric sensors."
            );
        }

        List<string> notes = [];
        if (unusable > 0)
        {
            notes.Add(
                $"Samples of {name} that are left out, because they are text, not Good, "
                    + $"not finite or above 1e150: {unusable:N0}."
            );
        }

        if (kept.Count < all.Count)
        {
            notes.Add(
                $"Samples of {name} that are left out, because their sensor has another in that millisecond: "
                    + $"{all.Count - kept.Count:N0}."
            );
        }

        return new Recording(kept, numbers.Count, notes);
    }

    private static List<(long Millisecond, int Sensor, double Value)> OnePerMillisecond(
        List<(long Millisecond, int Sensor, double Value)> all
    )
    {
        all.Sort();
        List<(long Millisecond, int Sensor, double Value)> kept = new(all.Count);
        foreach ((long Millisecond, int Sensor, double Value) sample in all)
        {
            if (kept.Count == 0 || kept[^1].Millisecond != sample.Millisecond || kept[^1].Sensor != sample.Sensor)
            {
                kept.Add(sample);
            }
        }

        return kept;
    }

    // A row past the end belongs to the next repeat of the file.
    private long OffsetOf(int row) => row < Samples ? Offsets[row] : Length + Offsets[row - Samples];
}
