using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Folding;
using SciTS.Store.Memory;
using SciTS.Store.Shards;

namespace SciTS.UnitTests.Store;

public sealed class HeadTests
{
    private const ulong Sensor = 1UL << 40;

    private static readonly Window Always = new(long.MinValue, long.MaxValue);

    private long offset;
    private long sent;

    // Whatever the head lacks must lie at or before the floor, and must be waited for while it is unsent.
    [Theory]
    [InlineData(0)]
    [InlineData(3000)]
    [InlineData(600_000)]
    public void It_stays_within_its_size_and_never_hides_what_it_lacks(long maxBytes)
    {
        var random = new Random(7);
        Head head = Anchored(maxBytes);
        List<(Reading Reading, long Offset)> written = [];
        for (int round = 0; round < 300; round++)
        {
            Reading[] readings =
            [
                .. Enumerable
                    .Range(0, random.Next(1, 200))
                    .Select(step => new Reading(
                        random.Next(9) == 0 ? random.Next(round * 200) : (round * 200) + step,
                        SampleValue.Of((double)random.Next(3)),
                        random.Next(20) == 0 ? Status.Bad : Status.Good
                    )),
            ];
            Add(head, readings);
            written.AddRange(readings.Select(reading => (reading, offset)));
            sent = random.Next(4) == 0 ? offset : sent;
            Assert.InRange(head.Bytes, 0, maxBytes);
            if (round % 10 != 0)
            {
                continue;
            }

            RecentSamples recent = head.Read([(Sensor, Always)], random.Next(1, 40_000), Reach.Alone)[0];
            long floor = recent.Coverage.Floor;
            List<Reading> all = [.. written.Select(one => one.Reading).Distinct().OrderBy(reading => reading.Time)];
            Assert.Equal(
                all.Where(reading => reading.Time > floor),
                recent.Readings.Where(reading => reading.Time > floor).Select(reading => reading with { Ordinal = 0 })
            );

            HashSet<Reading> given = [.. recent.Readings.Select(reading => reading with { Ordinal = 0 })];
            long lacked = written.Where(one => !given.Contains(one.Reading)).Select(one => one.Offset).LastOrDefault();
            Assert.True(lacked <= Math.Max(sent, recent.Awaited), $"Round {round} lacks an unsent sample.");

            long time = random.Next((round + 1) * 200);
            LastSample last = head.LastUntil([Sensor], time, onlyCounted: false, Reach.Alone)[0];
            if (last is { IsCertain: true, Reading: { } found })
            {
                Assert.Equal(all.FindLast(reading => reading.Time <= time), found with { Ordinal = 0 });
            }
        }
    }

    [Fact]
    public void Texts_count_towards_the_size()
    {
        Head head = Anchored(maxBytes: 1_000_000);
        Add(
            head,
            [.. Enumerable.Range(0, 50).Select(at => new Reading(at, SampleValue.Of(new string('x', 100_000)), 0))]
        );

        Assert.Equal(9, head.Read([(Sensor, Always)], 100, Reach.Alone)[0].Readings.Count);
    }

    [Fact]
    public void An_anchor_that_was_read_before_a_change_is_void()
    {
        var head = new Head(1000, () => sent);
        AnchorPoint point = head.BeginAnchoring();
        head.Forget();
        head.Anchor(point, []);

        Assert.False(head.IsAnchored);
    }

    [Fact]
    public void A_cache_keeps_what_is_used_and_drops_the_rest()
    {
        var cache = new BoundedCache<int, int>(maxBytes: 100, bytesOf: _ => 10);
        for (int key = 0; key < 100; key++)
        {
            cache.Set(key, key);
            Assert.True(cache.TryGet(0, out _));
        }

        Assert.False(cache.TryGet(80, out _));
    }

    private Head Anchored(long maxBytes)
    {
        var head = new Head(maxBytes, () => sent);
        head.Anchor(head.BeginAnchoring(), []);
        return head;
    }

    private void Add(Head head, Reading[] readings)
    {
        var delivery = new Delivery();
        foreach (Reading reading in readings)
        {
            delivery.Samples.Add(Sensor, reading.Time, reading.Value, reading.Status);
        }

        head.Add(new Commit(delivery, AcceptedAt: 0, ++offset));
    }
}
