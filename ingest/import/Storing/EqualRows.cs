using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// Numbers the equal rows of a file, since a logger's clock may be coarser than its rate. The store keeps a row once
/// for each number, so they all count, and a second import adds none.
/// </summary>
internal sealed class EqualRows
{
    private const int FilterBitsPerSample = 16;
    private const int FilterBitsSet = 5;

    // In a sensor whose times are in order, equal rows lie together, so only the rows of one time are remembered.
    private readonly Dictionary<ulong, RowsAtOneTime> orderedSensors = [];
    private readonly HashSet<ulong> unorderedSensors = [];
    private readonly long unorderedSamples;

    // For the rows of the other sensors that may come more than once: how often each has come.
    private readonly Dictionary<UInt128, uint> candidates = [];

    public EqualRows(FileSummary summary)
    {
        foreach (FileSensor sensor in summary.SensorsWithSharedTimes)
        {
            if (sensor.Steps.IsUnordered)
            {
                unorderedSensors.Add(sensor.Id);
                unorderedSamples += sensor.Samples;
            }
            else
            {
                orderedSensors[sensor.Id] = new RowsAtOneTime();
            }
        }
    }

    /// <summary>Whether <see cref="Survey"/> must go through the file before any row is numbered.</summary>
    public bool NeedsSurvey => unorderedSamples > 0;

    /// <summary>Finds the candidates with a Bloom filter, which takes far less memory than all rows would.</summary>
    public void Survey(IEnumerable<Delivery> batches)
    {
        ulong[] filter = new ulong[1 + (unorderedSamples * FilterBitsPerSample / 64)];
        foreach (SampleBatch samples in batches.Select(batch => batch.Samples))
        {
            for (int row = 0; row < samples.Count; row++)
            {
                if (!unorderedSensors.Contains(samples.Sensors[row]))
                {
                    continue;
                }

                UInt128 hash = SampleHash.Of(samples, row);
                ulong bits = FilterBitsOf((ulong)(hash >> 64));
                ref ulong word = ref filter[(ulong)hash % (ulong)filter.Length];
                if ((word & bits) == bits)
                {
                    candidates[hash] = 0;
                }

                word |= bits;
            }
        }
    }

    /// <summary>Sets the occurrences. Call it with each batch of the file in turn.</summary>
    public void Number(SampleBatch samples)
    {
        if (orderedSensors.Count == 0 && candidates.Count == 0)
        {
            return;
        }

        for (int row = 0; row < samples.Count; row++)
        {
            UInt128 hash = SampleHash.Of(samples, row);
            if (orderedSensors.TryGetValue(samples.Sensors[row], out RowsAtOneTime? rows))
            {
                samples.SetOccurrence(row, rows.Add(samples.Times[row], hash));
            }
            else if (candidates.ContainsKey(hash))
            {
                samples.SetOccurrence(row, Count(candidates, hash));
            }
        }
    }

    private static ulong FilterBitsOf(ulong hash)
    {
        ulong bits = 0;
        for (int index = 0; index < FilterBitsSet; index++)
        {
            bits |= 1UL << (int)((hash >> (6 * index)) & 63);
        }

        return bits;
    }

    /// <returns>How often the row has come before.</returns>
    private static uint Count(Dictionary<UInt128, uint> counts, UInt128 row) =>
        CollectionsMarshal.GetValueRefOrAddDefault(counts, row, out _)++;

    private sealed class RowsAtOneTime
    {
        // Clearing takes as long as the dictionary has ever been large.
        private const int MaxKeptCapacity = 1000;

        private readonly Dictionary<UInt128, uint> counts = [];
        private long currentTime;

        /// <returns>How often the row has come before.</returns>
        public uint Add(long time, UInt128 row)
        {
            if (time != currentTime)
            {
                currentTime = time;
                counts.Clear();
                counts.TrimExcess(MaxKeptCapacity);
            }

            return Count(counts, row);
        }
    }
}
