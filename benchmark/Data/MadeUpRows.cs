using SciTS.Core;

namespace SciTS.Benchmark.Data;

/// <summary>
/// Sensors in groups of one rate each. Those of a group take turns, evenly spread over its period, and the groups' rows
/// are merged by when they are due. A turn carries its own sample or, for a late one, that of a fixed number of turns
/// before.
/// </summary>
internal sealed class MadeUpRows : RowPattern
{
    private readonly Group[] groups;
    private readonly (Signal Kind, double UpTo)[] signals;
    private readonly ulong stream;

    public MadeUpRows(DataShape shape, IReadOnlyList<RateGroup> rates, long seed, int sensors)
        : base(shape, $"{shape.Fingerprint} {seed} {sensors} {rates[0].Period}")
    {
        Sensors = sensors;
        stream = SplitMix.Mix((ulong)seed);
        int EndOf(int count) =>
            (int)Math.Round(sensors * rates.Take(count).Sum(rate => rate.Weight) / rates.Sum(rate => rate.Weight));
        groups =
        [
            .. rates
                .Select(
                    (rate, i) =>
                        new Group(
                            EndOf(i),
                            EndOf(i + 1) - EndOf(i),
                            rate.Period,
                            // A sensor's samples stay in order, and a millisecond apart.
                            Math.Min((long)shape.Jitter.TotalMicroseconds, rate.Period - RateGroup.ShortestPeriod),
                            Math.Max(1, (long)Math.Round(shape.LateBy.TotalMicroseconds / rate.Period))
                        )
                )
                .Where(group => group.Sensors > 0),
        ];
        double all = shape.Signals.Sum(signal => signal.Weight);
        signals =
        [
            .. shape.Signals.Select(
                (signal, i) => (signal.Kind, shape.Signals.Take(i + 1).Sum(one => one.Weight) / all)
            ),
        ];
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
        Span<(long Due, long Turn, int Place)> next = stackalloc (long, long, int)[groups.Length];
        for (int i = 0; i < groups.Length; i++)
        {
            (long turn, long place) = Math.DivRem(groups[i].RowsDueBefore(first), groups[i].Sensors);
            next[i] = (groups[i].DueOf(turn, (int)place), turn, (int)place);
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
            (_, long turn, int place) = next[earliest];
            if (row >= 0)
            {
                ulong sensor = (ulong)(group.FirstSensor + place);
                ulong own = SplitMix.At(stream, (long)sensor);
                long index = turn - Delay(group, own, turn);
                long time = TimeOf(group, own, index, place);
                for (int column = 0, at = (int)row; column < Shape.Values; column++, at += count)
                {
                    (batch.Times[at], batch.Sensors[at], batch.Values[at]) = (
                        start + time,
                        sensor,
                        ValueOf(own, column, index, time)
                    );
                }
            }

            (turn, place) = place + 1 == group.Sensors ? (turn + 1, 0) : (turn, place + 1);
            next[earliest] = (group.DueOf(turn, place), turn, place);
        }
    }

    public override IEnumerable<Sample> SamplesOf(ulong sensor, int column, long from, long to)
    {
        int number = GroupOf(sensor);
        Group group = groups[number];
        int place = (int)sensor - group.FirstSensor;
        ulong own = SplitMix.At(stream, (long)sensor);
        for (long index = Math.Max(-group.LateTurns, Timestamps.FloorDivide(from / 1000, group.Period) - 1); ; index++)
        {
            long time = TimeOf(group, own, index, place);
            long turn = index + Delay(group, own, index);
            if (time >= to)
            {
                yield break;
            }

            if (time >= from && turn >= 0)
            {
                yield return new Sample(time, ValueOf(own, column, index, time), RowOf(number, turn, place));
            }
        }
    }

    private static long TimeOf(Group group, ulong own, long index, int place)
    {
        long jitter = group.Jitter == 0 ? 0 : (long)(SplitMix.At(own + 1, index) % (ulong)(group.Jitter + 1));
        return Timestamps.FloorDivide(group.DueOf(index, place) - jitter, 1000) * Timestamps.NanosecondsPerMillisecond;
    }

    private int GroupOf(ulong sensor) => Array.FindLastIndex(groups, group => (ulong)group.FirstSensor <= sensor);

    // Whether a sample is late repeats with the delay, so it arrives in a turn whose own sample is late too, and none
    // is lost.
    private long Delay(Group group, ulong own, long index)
    {
        if (
            Shape.LateShare > 0
            && SplitMix.Fraction(SplitMix.At(own + 2, (index + group.LateTurns) % group.LateTurns)) < Shape.LateShare
        )
        {
            return group.LateTurns;
        }

        return 0;
    }

    private double ValueOf(ulong own, int column, long index, long time)
    {
        ulong series = SplitMix.At(own + 3, column);
        double draw = SplitMix.Fraction(SplitMix.Mix(series));
        int kind = 0;
        while (kind < signals.Length - 1 && draw >= signals[kind].UpTo)
        {
            kind++;
        }

        return Signals.Value(signals[kind].Kind, series, index, time / 1000);
    }

    // Of rows that are due together, an earlier group's come first.
    private long RowOf(int number, long turn, int place)
    {
        long due = groups[number].DueOf(turn, place);
        long row = (turn * groups[number].Sensors) + place;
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
        public long DueOf(long turn, int place) => (turn * Period) + (place * Period / Sensors);

        public long RowsDueBefore(long microseconds)
        {
            (long turns, long rest) = Math.DivRem(microseconds, Period);
            return (turns * Sensors) + (((rest * Sensors) + Period - 1) / Period);
        }
    }
}
