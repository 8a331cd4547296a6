using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Spool;

namespace SciTS.UnitTests.Ingest.Spool;

/// <summary>Samples of very many months go to the store in slices, between which live samples pass.</summary>
public class SliceTests
{
    private const long Month = 31 * 86_400 * Timestamps.NanosecondsPerSecond;

    private readonly FaultyDisk disk = new(new Random(1));
    private readonly long now = Timestamps.Now;

    // Most are in the past, and some in the future.
    private long[] Backfill => [.. Enumerable.Range(-1000, 1200).Select(month => now + (month * Month) + (Month / 2))];

    [Fact]
    public async Task A_live_sample_waits_for_at_most_one_slice_of_a_backfill()
    {
        using var spool = new OpenSpool(disk, blockSamples: 10_000);
        await spool.AppendAsync(Backfill);
        await spool.AppendAsync(now);
        List<long> sent = [.. spool.SendBlock()!];
        Assert.Contains(now, sent);

        for (long live = now + 1; live <= now + 10; live++)
        {
            await spool.AppendAsync(live);
            long[] slice = spool.SendBlock()!;
            Assert.InRange(slice.Length, 1, TimeSlice.MaxPeriods);
            Assert.Equal([live], spool.SendBlock()!);
            sent.AddRange([.. slice, live]);
        }

        Assert.True(spool.Queue.UnsentSamples >= Backfill.Length);
        sent.AddRange(spool.SendAll());
        Assert.Equal(Backfill.Concat(Enumerable.Range(0, 11).Select(live => now + live)).Order(), sent.Order());
        Assert.Equal(0, spool.Queue.UnsentBytes());
    }

    [Fact]
    public async Task Slices_survive_a_restart_at_any_block_and_keep_the_order_of_arrival()
    {
        List<(long Time, double Value)> written = [];
        List<(long Time, double Value)> sent = [];
        for (int step = 0; ; step++)
        {
            Block? before;
            using (var spool = new OpenSpool(disk, blockSamples: 700))
            {
                if (step < 12)
                {
                    // Every third request is a backfill, and the others change one of its samples.
                    long[] times = step % 3 == 0 ? Backfill[900..] : [Backfill[900], now];
                    Delivery delivery = OpenSpool.DeliveryOf(times);
                    delivery.Samples.Values.Fill(step);
                    await spool.AppendAsync(delivery);
                    written.AddRange(SamplesOf(delivery));
                }

                before = spool.Queue.Take();
            }

            if (before is null)
            {
                break;
            }

            using var restarted = new OpenSpool(disk, blockSamples: 700);
            Assert.Equal(SamplesOf(before.Delivery), SamplesOf(restarted.Queue.Take()!.Delivery));
            restarted.Queue.Finish();
            restarted.Queue.FreeSentSegments();
            sent.AddRange(SamplesOf(before.Delivery));
        }

        Assert.Equal(written.OrderBy(sample => sample.Time), sent.OrderBy(sample => sample.Time));
    }

    [Fact]
    public async Task The_requests_of_a_backfill_share_their_slices()
    {
        using var spool = new OpenSpool(disk, blockSamples: 100_000);
        int blocks = 0;
        for (int request = 0; request < 20; request++, blocks += 2)
        {
            await spool.AppendAsync(Backfill);
            spool.SendBlock();
            spool.SendBlock();
        }

        while (spool.SendBlock() is not null)
        {
            blocks++;
        }

        // The first request has begun alone, and all others go together.
        Assert.InRange(blocks, 100, 20 + (2 * Backfill.Length / TimeSlice.MaxPeriods));
    }

    [Fact]
    public async Task A_spool_that_is_restored_by_itself_sends_all_slices_again()
    {
        using (var spool = new OpenSpool(disk, blockSamples: 10_000))
        {
            await spool.AppendAsync(Backfill);
            spool.SendBlock();
            spool.SendBlock();
            spool.Queue.Take();
        }

        new SpoolMerge(disk, earlierLedgers: [], new Registry()).Merge(lastBlockTimes: [0]);

        using var restored = new OpenSpool(disk, blockSamples: 10_000);
        Assert.Equal(Backfill, restored.SendAll().Order());
    }

    private static List<(long Time, double Value)> SamplesOf(Delivery delivery) =>
        [.. delivery.Samples.Times.ToArray().Zip(delivery.Samples.Values.ToArray())];
}
