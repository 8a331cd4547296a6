using SciTS.Core;

namespace SciTS.Benchmark.Data;

/// <summary>
/// Generates rows for sensors in groups of one rate each, the first rate having the lowest ids. A group's sensors take
/// turns, spread evenly over its period, and the groups' rows are merged by due time. A turn carries its own sample or,
/// if that one is late, the sample of a fixed number of turns before.
/// </summary>
internal sealed class SyntheticRows : RowPattern
{
    private readonly Group[] groups;
    private readonly (Signal Kind, double UpTo)[] signals;
    private readonly ulong stream;

    public SyntheticRows(DataShape shape, IReadOnlyList<RateGroup> rates, long seed, int sensors)
        : base(shape, $"{shape.Fingerprint} {seed} {sensors} {rates[0].Period}")
    {
        Sensors = sensors;
        stream = SplitMix.Mix((ulong)seed);
        groups = GroupsOf(shape, rates, sensors);
        signals = new (Signal, double)[shape.Signals.Count];
        double totalWeight = shape.Signals.Sum(signal => signal.Weight);
        double weightSoFar = 0;
        for (int i = 0; i < signals.Length; i++)
        {
            weightSoFar += shape.Signals[i].Weight;
            signals[i] = (shape.Signals[i].Kind, weightSoFar / totalWeight);
        }
    }

    public override int Sensors { get; }

    public override double RowsPerSecond => groups.Sum(group => group.Sensors * 1e6 / group.Period);

    public override double SamplesPerSecondOf(ulong sensor) => 1e6 / groups[GroupOf(sensor)].Period;

    public override long RowsDueBefore(long microseconds)
    {
        long rows = 0;
        foreach (Group group in groups)
        {
            rows += group.RowsDueBefore(microseconds);
        }

        return rows;
    }

    public override void Fill(SampleBatch batch, long start, long firstRow, int count)
    {
        long first = DueOf(firstRow);
        Span<(long Due, long Turn, int Position)> next = stackalloc (long, long, int)[groups.Length];
        for (int i = 0; i < groups.Length; i++)
        {
            (long turn, long position) = Math.DivRem(groups[i].RowsDueBefore(first), groups[i].Sensors);
            next[i] = (groups[i].DueOf(turn, (int)position), turn, (int)position);
        }

        // Rows that are due in the same microsecond as the first may come before it.
        for (long row = RowsDueBefore(first) - firstRow; row < count; row++)
        {
            int earliest = 0;
            for (int i = 1; i < next.Length; i++)
            {
                if (next[i].Due < next[earliest].Due)
                {
                    earliest = i;
                }
            }

            Group group = groups[earliest];
            (_, long turn, int position) = next[earliest];
            if (row >= 0)
            {
                ulong sensor = (ulong)(group.FirstSensor + position);
                ulong sensorSeed = SplitMix.At(stream, (long)sensor);
                long index = turn - Delay(group, sensorSeed, turn);
                long time = TimeOf(group, sensorSeed, index, position);
                for (int column = 0, at = (int)row; column < Shape.Values; column++, at += count)
                {
                    batch.Times[at] = start + time;
                    batch.Sensors[at] = sensor;
                    batch.Values[at] = ValueOf(sensorSeed, column, index, time);
                }
            }

            position++;
            if (position == group.Sensors)
            {
                turn++;
                position = 0;
            }

            next[earliest] = (group.DueOf(turn, position), turn, position);
        }
    }

    public override IEnumerable<Sample> SamplesOf(ulong sensor, int column, long from, long to)
    {
        int number = GroupOf(sensor);
        Group group = groups[number];
        int position = (int)sensor - group.FirstSensor;
        ulong sensorSeed = SplitMix.At(stream, (long)sensor);
        long firstIndex = Math.Max(-group.LateTurns, Timestamps.FloorDivide(from / 1000, group.Period) - 1);
        for (long index = firstIndex; ; index++)
        {
            long time = TimeOf(group, sensorSeed, index, position);
            if (time >= to)
            {
                yield break;
            }

            long turn = index + Delay(group, sensorSeed, index);
            if (time >= from && turn >= 0)
            {
                yield return new Sample(time, ValueOf(sensorSeed, column, index, time), RowOf(number, turn, position));
            }
        }
    }

    private static Group[] GroupsOf(DataShape shape, IReadOnlyList<RateGroup> rates, int sensors)
    {
        List<Group> groups = [];
        double totalWeight = rates.Sum(rate => rate.Weight);
        double weightSoFar = 0;
        int first = 0;
        foreach (RateGroup rate in rates)
        {
            weightSoFar += rate.Weight;
            int end = (int)Math.Round(sensors * weightSoFar / totalWeight);

            // Jitter is capped so that a sensor's samples stay in order and at least a millisecond apart.
            long jitter = Math.Min((long)shape.Jitter.TotalMicroseconds, rate.Period - RateGroup.MinPeriod);
            long lateTurns = Math.Max(1, (long)Math.Round(shape.LateBy.TotalMicroseconds / rate.Period));
            if (end > first)
            {
                groups.Add(new Group(first, end - first, rate.Period, jitter, lateTurns));
            }

            first = end;
        }

        return [.. groups];
    }

    private static long TimeOf(Group group, ulong sensorSeed, long index, int position)
    {
        long jitter = group.Jitter == 0 ? 0 : (long)(SplitMix.At(sensorSeed + 1, index) % (ulong)(group.Jitter + 1));
        return Timestamps.FloorDivide(group.DueOf(index, position) - jitter, 1000)
            * Timestamps.NanosecondsPerMillisecond;
    }

    private int GroupOf(ulong sensor) => Array.FindLastIndex(groups, group => (ulong)group.FirstSensor <= sensor);

    // The pattern of late samples repeats with the delay. A late sample therefore arrives in a turn whose own sample is
    // late too, and none is lost. A sensor whose period is as long as the delay is late always or never.
    private long Delay(Group group, ulong sensorSeed, long index)
    {
        if (Shape.LateShare == 0)
        {
            return 0;
        }

        double draw = SplitMix.Fraction(SplitMix.At(sensorSeed + 2, (index + group.LateTurns) % group.LateTurns));
        return draw < Shape.LateShare ? group.LateTurns : 0;
    }

    private double ValueOf(ulong sensorSeed, int column, long index, long time)
    {
        ulong series = SplitMix.At(sensorSeed + 3, column);
        double draw = SplitMix.Fraction(SplitMix.Mix(series));
        int kind = 0;
        while (kind < signals.Length - 1 && draw >= signals[kind].UpTo)
        {
            kind++;
        }

        return SignalValues.At(signals[kind].Kind, series, index, time / 1000);
    }

    // When rows are due together, those of an earlier group come first.
    private long RowOf(int number, long turn, int position)
    {
        long due = groups[number].DueOf(turn, position);
        long row = (turn * groups[number].Sensors) + position;
        for (int other = 0; other < groups.Length; other++)
        {
            if (other != number)
            {
                row += groups[other].RowsDueBefore(other < number ? due + 1 : due);
            }
        }

        return row;
    }

    private sealed record Group(int FirstSensor, int Sensors, long Period, long Jitter, long LateTurns)
    {
        public long DueOf(long turn, int position) => (turn * Period) + (position * Period / Sensors);

        public long RowsDueBefore(long microseconds)
        {
            (long turns, long rest) = Math.DivRem(microseconds, Period);
            return (turns * Sensors) + (((rest * Sensors) + Period - 1) / Period);
        }
    }
}
