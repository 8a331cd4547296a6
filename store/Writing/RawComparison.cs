using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>
/// Compares a month's rows with the stored samples and with each other. A group is the rows of one sensor and time,
/// and goes by its first row. The arrays are indexed by sorted row, and serve one block after another.
/// </summary>
internal sealed class RawComparison(SortedSamples sorted)
{
    private static readonly long Minute = TimeSpan.FromMinutes(1).Nanoseconds();

    // The samples in groups that have several rows, or a later occurrence. Other groups are decided as the store answers.
    private readonly Dictionary<(int Group, SampleContent Content, uint Occurrence), uint> present = [];
    private int[] verdicts = [];

    // For each group, how many stored samples have another origin than its rows. It is needed only for imports.
    private int[] fromElsewhere = [];
    private Dictionary<ulong, Range> suspects = [];
    private (ulong Sensor, Range Rows) lastSuspect;

    /// <summary>The new rows at whose time the store had another value from another origin.</summary>
    public List<int> DifferingRows { get; } = [];

    private SampleBatch Batch => sorted.Batch;

    /// <param name="suspectRows">For each sensor, the rows that the store may have.</param>
    /// <returns>The month's <see cref="Verdict"/>. It is valid until the next call.</returns>
    public async Task<Memory<int>> CompareAsync(
        StoredTables tables,
        Month month,
        Dictionary<ulong, Range> suspectRows,
        CancellationToken cancel
    )
    {
        Start(month, suspectRows);
        if (suspects.Count > 0)
        {
            await ReadStoredAsync(tables, cancel);
        }

        int group = month.First;
        while (group < month.End)
        {
            int end = group + 1;
            while (end < month.End && IsSameGroup(group, end))
            {
                end++;
            }

            Judge(group, end);
            group = end;
        }

        present.Clear();
        present.TrimExcess();
        return verdicts.AsMemory(month.First..month.End);
    }

    private void Start(Month month, Dictionary<ulong, Range> suspectRows)
    {
        suspects = suspectRows;
        lastSuspect = default;
        present.Clear();
        DifferingRows.Clear();
        if (verdicts.Length < month.End)
        {
            verdicts = new int[Batch.Capacity];
            fromElsewhere = new int[Batch.Capacity];
        }

        verdicts.AsSpan(month.First..month.End).Clear();
        if (sorted.HasImports)
        {
            fromElsewhere.AsSpan(month.First..month.End).Clear();
        }
    }

    // Asking for minutes keeps the question short for dense samples, and the answer short for scattered ones.
    private Task ReadStoredAsync(StoredTables tables, CancellationToken cancel)
    {
        List<SensorSpan> minutes = [];
        long oldest = long.MaxValue;
        long newest = long.MinValue;
        foreach ((ulong sensor, Range rows) in suspects)
        {
            ReadOnlySpan<long> times = Batch.Times[rows];
            oldest = Math.Min(oldest, times[0]);
            newest = Math.Max(newest, times[^1]);
            foreach (long time in times)
            {
                var minute = new SensorSpan(sensor, time / Minute);
                if (minutes.Count == 0 || minutes[^1] != minute)
                {
                    minutes.Add(minute);
                }
            }
        }

        string select = $"""
            SELECT sensor_id, time, if(kind = 'text', xxh3(text), reinterpretAsUInt64(value)), origin,
                status, ordinal, occurrence, remainder, kind
            FROM {tables.SamplesOf(Tier.Raw)}
            WHERE time BETWEEN {StoredTables.TimeOf(oldest)} AND {StoredTables.TimeOf(newest)}
                AND (sensor_id, intDiv(toUnixTimestamp64Nano(time), toInt64({Minute}))) IN {StoredTables.Wanted}
            """;
        return tables.ReadAsync<StoredSample>(select, minutes, Note, cancel);
    }

    // Until a group is judged, the verdict of its first row holds the next free ordinal.
    private void Note(StoredSample stored)
    {
        if (FindGroup(stored.Sensor, stored.Time) is not { } group || verdicts[group] == Verdict.Repeat)
        {
            return;
        }

        verdicts[group] = Math.Max(verdicts[group], (int)stored.Ordinal + 1);
        if (sorted.HasImports && stored.Origin != sorted.ImportAt(group)?.Origin)
        {
            fromElsewhere[group]++;
        }

        bool isAlone = group + 1 == lastSuspect.Rows.End.Value || !IsSameGroup(group, group + 1);
        if (!isAlone || sorted.OccurrenceAt(group) > 0)
        {
            AddPresent(group, stored.Content, stored.Occurrence);
        }
        else if (stored.Occurrence == 0 && stored.Content == ContentOf(group))
        {
            verdicts[group] = Verdict.Repeat;
        }
    }

    // Equal samples that were stored without an occurrence take the next free ones.
    private void AddPresent(int group, SampleContent content, uint occurrence)
    {
        uint before;
        do
        {
            before = CollectionsMarshal.GetValueRefOrAddDefault(present, (group, content, occurrence), out _)++;
            occurrence += before;
        } while (before > 0);
    }

    private int? FindGroup(ulong sensor, long time)
    {
        if (sensor != lastSuspect.Sensor)
        {
            lastSuspect = (sensor, suspects.GetValueOrDefault(sensor));
        }

        ReadOnlySpan<long> times = Batch.Times[lastSuspect.Rows];
        int index = times.BinarySearch(time);
        if (index < 0)
        {
            return null;
        }

        int row = lastSuspect.Rows.Start.Value + index;
        return row - (int)sorted.OrdinalAt(row);
    }

    private void Judge(int group, int end)
    {
        int ordinal = verdicts[group];
        if (ordinal == Verdict.Repeat)
        {
            return;
        }

        bool isDecided = end == group + 1 && sorted.OccurrenceAt(group) == 0;
        int repeats = 0;
        for (int row = group; row < end; row++)
        {
            if (isDecided || TryAddPresent(group, row))
            {
                verdicts[row] = ordinal++;
            }
            else
            {
                verdicts[row] = Verdict.Repeat;
                repeats++;
            }
        }

        if (sorted.HasImports && fromElsewhere[group] > repeats)
        {
            DifferingRows.AddRange(Enumerable.Range(group, end - group).Where(row => verdicts[row] >= 0));
        }
    }

    private bool TryAddPresent(int group, int row) =>
        present.TryAdd((group, ContentOf(row), sorted.OccurrenceAt(row)), 1);

    private bool IsSameGroup(int row, int other) =>
        Batch.Times[row] == Batch.Times[other] && Batch.Sensors[row] == Batch.Sensors[other];

    private SampleContent ContentOf(int row) => SampleContent.Of(sorted.ValueAt(row), sorted.StatusAt(row));

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    private readonly record struct StoredSample(
        ulong Sensor,
        long Time,
        ulong Bits,
        ulong Origin,
        uint Status,
        uint Ordinal,
        uint Occurrence,
        short Remainder,
        ValueKind Kind
    )
    {
        public SampleContent Content =>
            new(
                Kind,
                Kind == ValueKind.Text ? Bits : SampleContent.BitsOf(BitConverter.UInt64BitsToDouble(Bits)),
                Remainder,
                Status
            );
    }
}
