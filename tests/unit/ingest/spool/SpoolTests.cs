using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Spool;

namespace SciTS.UnitTests.Ingest.Spool;

public class SpoolTests
{
    private static readonly string First = Segments.NameOf(0);

    private readonly FaultyDisk disk = new(new Random(1));

    [Fact]
    public async Task A_tail_cut_at_any_byte_is_repaired_and_writing_goes_on()
    {
        byte[] whole = await FillAsync();
        int record = whole.Length / 3;
        for (int length = 2 * record; length < whole.Length; length++)
        {
            var copy = new FaultyDisk(new Random(1));
            await FillAsync(copy);
            copy[First] = copy[First][..length];
            using var spool = new OpenSpool(copy);
            await spool.AppendAsync(7);
            Assert.Equal([1, 2, 3, 4, 7], spool.SendAll());
            Assert.Equal(
                (length > 2 * record ? 1 : 0, 0),
                (spool.Metrics.TornTails.Value, spool.Metrics.DamagedPlaces.Value)
            );
        }
    }

    [Fact]
    public async Task Damage_to_any_byte_in_the_middle_costs_one_record_and_is_reported()
    {
        int record = (await FillAsync()).Length / 3;
        for (int place = record; place < 2 * record; place++)
        {
            var copy = new FaultyDisk(new Random(1));
            byte[] bytes = await FillAsync(copy);
            bytes[place] ^= 0x10;
            using var spool = new OpenSpool(copy);
            Assert.Equal([1, 2, 5, 6], spool.SendAll());
            Assert.Equal((1, 2), (spool.Metrics.DamagedPlaces.Value, spool.Metrics.SamplesSetAside.Value));
            Assert.Equal(bytes[record..(2 * record)], copy[$"set-aside-{record:x16}.damaged"]);
            Assert.StartsWith("2 samples that arrived in this time were damaged", Assert.Single(spool.Gaps).Cause);
            Assert.StartsWith("LOSS", Assert.Single(spool.Log));
        }
    }

    [Fact]
    public async Task A_deleted_segment_is_counted_to_the_sample()
    {
        await FillAsync();
        using var spool = new OpenSpool(disk);
        await spool.AppendAsync(7);
        disk.Delete(First);
        Assert.Equal([7], spool.SendAll());
        Assert.Equal(6, spool.Metrics.SamplesSetAside.Value);
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public async Task A_lost_end_is_counted_once_the_ledger_has_noted_it(bool wholeFile)
    {
        await FillAsync();
        using (var before = new OpenSpool(disk))
        {
            before.Queue.RecordSpoolEnd();
        }

        disk[First].AsSpan(disk[First].Length / 2).Clear();
        if (wholeFile)
        {
            disk.Delete(First);
        }

        using var spool = new OpenSpool(disk);
        await spool.AppendAsync(7);
        Assert.Equal(wholeFile ? [7] : [1, 2, 7], spool.SendAll());
        Assert.Equal((wholeFile ? 6 : 4, 0), (spool.Metrics.SamplesSetAside.Value, spool.Metrics.TornTails.Value));
    }

    [Fact]
    public async Task A_page_that_cannot_be_read_costs_only_its_records()
    {
        using var spool = new OpenSpool(disk);
        await Task.WhenAll(Enumerable.Range(0, 200).Select(time => spool.AppendAsync(time)));
        disk.BadPage = 1;
        int record = disk[First].Length / 200;
        Assert.Equal(
            Enumerable
                .Range(0, 200)
                .Where(time => (time + 1) * record <= 4096 || time * record >= 8192)
                .Select(time => (long)time),
            spool.SendAll()
        );
        Assert.Equal(1, spool.Metrics.DamagedPlaces.Value);
    }

    [Fact]
    public async Task A_disk_that_others_have_filled_is_still_drained()
    {
        using var spool = new OpenSpool(disk);
        spool.Queue.FreeSentSegments();
        await spool.AppendAsync(1);
        disk.Capacity = disk.List().Sum(name => disk[name].Length);
        disk.FreeBytes = 0;
        Assert.Equal([1], spool.SendAll());
    }

    [Fact]
    public async Task A_record_inside_a_damaged_text_is_not_taken_for_one()
    {
        byte[] records = await FillAsync(new FaultyDisk(new Random(1)));
        using var spool = new OpenSpool(disk);
        Delivery delivery = OpenSpool.DeliveryOf([]);
        delivery.Samples.Add(SensorNames.IdOf("a"), 8, SampleValue.OfUtf8(records));
        await spool.AppendAsync(delivery);
        await spool.AppendAsync(9);
        disk[First][5] ^= 1;
        Assert.Equal([9], spool.SendAll());
    }

    [Theory]
    [InlineData("ledger")]
    [InlineData(Registry.FileName)]
    public async Task Damage_to_one_copy_of_the_bookkeeping_changes_nothing(string file)
    {
        Delivery delivery = OpenSpool.DeliveryOf([1, 2]);
        delivery.Checkpoint = new Checkpoint("source", null, "2");
        using (var before = new OpenSpool(disk, maxBytes: 800))
        {
            await before.AppendAsync(delivery);
            before.SendAll();
        }

        disk[file][3] ^= 1;
        using var spool = new OpenSpool(disk);
        Assert.False(await spool.AppendAsync(delivery));
        Assert.Empty(spool.SendAll());
        Assert.Empty(spool.Log);
    }

    [Fact]
    public async Task A_lost_ledger_stops_the_start_and_its_remedy_works()
    {
        await FillAsync();
        disk[Ledger.FileOf(0)] = new byte[100];
        Assert.Contains("delete the file 'format'", Assert.Throws<InputException>(() => new OpenSpool(disk)).Remedy);
        disk.Delete(SpoolFormat.FileName);
        using var spool = new OpenSpool(disk);
        Assert.Equal([1, 2, 3, 4, 5, 6], spool.SendAll());
    }

    [Fact]
    public async Task A_newer_format_is_left_alone()
    {
        byte[] records = await FillAsync();
        disk[SpoolFormat.FileName] = "3\n"u8.ToArray();
        Assert.Contains("newer SciTS", Assert.Throws<InputException>(() => new OpenSpool(disk)).Remedy);
        Assert.Equal(records, disk[First]);
    }

    [Fact]
    public async Task Writes_that_wait_together_share_one_sync_and_none_is_answered_before_it()
    {
        using var spool = new OpenSpool(disk);
        await spool.AppendAsync(0);
        using SemaphoreSlim entered = new(0);
        using SemaphoreSlim proceed = new(0);
        disk.OnSync = () =>
        {
            entered.Release();
            proceed.Wait();
        };
        Task<bool> first = spool.AppendAsync(1);
        await entered.WaitAsync();
        Task<bool>[] others = [.. Enumerable.Range(2, 50).Select(time => spool.AppendAsync(time))];
        Assert.False(first.IsCompleted);
        Assert.Equal(1, spool.Queue.UnsentSamples);
        proceed.Release(100);
        await Task.WhenAll(others);
        Assert.Equal(3, spool.Metrics.Syncs.Value);
    }

    [Fact]
    public async Task A_full_spool_refuses_new_writes_keeps_the_old_and_recovers()
    {
        using var spool = new OpenSpool(disk, maxBytes: 4000);
        int taken = 0;
        RefusedException refusal = await Assert.ThrowsAsync<RefusedException>(async () =>
        {
            for (; taken < 1000; taken++)
            {
                await spool.AppendAsync(taken);
            }
        });
        Assert.Equal((Refusal.SpoolFull, refusal), (refusal.Cause, spool.Writer.Blockage));
        Assert.InRange(spool.Writer.Bytes, 3800, 4000);
        Assert.Equal(Enumerable.Range(0, taken).Select(time => (long)time), spool.SendAll());
        Assert.Null(spool.Writer.Blockage);
        Assert.True(await spool.AppendAsync(taken));
    }

    [Fact]
    public async Task A_lowered_cap_does_not_lock_the_spool()
    {
        await FillAsync();
        using var spool = new OpenSpool(disk, maxBytes: 300);
        await Assert.ThrowsAsync<RefusedException>(() => spool.AppendAsync(7));
        Assert.Equal(6, spool.SendAll().Count);
        Assert.True(await spool.AppendAsync(7));
    }

    [Fact]
    public async Task The_end_of_the_disk_is_left_for_draining()
    {
        using var spool = new OpenSpool(disk);
        await spool.AppendAsync(1);
        disk.FreeBytes = 500 << 20;
        Assert.Equal(Refusal.DiskFull, (await Assert.ThrowsAsync<RefusedException>(() => spool.AppendAsync(2))).Cause);
        Assert.Equal([1], spool.SendAll());
        Assert.Equal(0, spool.Writer.Bytes);
    }

    [Fact]
    public async Task Live_samples_take_turns_with_the_backlog()
    {
        using var spool = new OpenSpool(disk, blockSamples: 2);
        foreach (int time in Enumerable.Range(1, 8))
        {
            await spool.AppendAsync(time);
        }

        List<long> sent = [];
        for (int live = 100; live < 106; live++)
        {
            sent.AddRange(spool.SendBlock()!);
            await spool.AppendAsync(live);
        }

        Assert.Equal([1, 2, 100, 3, 4, 101, 102, 5, 6, 103, 104], sent);
        Assert.Equal([7, 8, 105], spool.SendAll());
    }

    [Theory]
    [InlineData(5, new[] { 4, 1 })]
    [InlineData(7, new[] { 2, 2, 2, 1 })]
    public async Task A_smaller_block_cuts_the_backlog_and_not_the_live_samples(int samples, int[] blocks)
    {
        using var spool = new OpenSpool(disk, blockSamples: 4);
        spool.Queue.TargetBlockSamples = 2;
        foreach (int time in Enumerable.Range(1, samples))
        {
            await spool.AppendAsync(time);
        }

        Assert.Equal(blocks, blocks.Select(_ => spool.SendBlock()!.Length));
        Assert.Null(spool.SendBlock());
    }

    [Fact]
    public async Task Of_two_writers_from_one_checkpoint_only_one_gets_through()
    {
        using var spool = new OpenSpool(disk);
        Task<bool> From(string value)
        {
            Delivery delivery = OpenSpool.DeliveryOf([1]);
            delivery.Checkpoint = new Checkpoint("file", null, value);
            return spool.AppendAsync(delivery);
        }

        Task<bool> first = From("a");
        Task<bool> same = From("a");
        Task<bool> other = From("b");
        Assert.Equal((true, false), (await first, await same));
        Assert.Equal(Refusal.CheckpointMoved, (await Assert.ThrowsAsync<RefusedException>(() => other)).Cause);
        Assert.Equal([1], spool.SendAll());
    }

    [Fact]
    public async Task Sensors_are_counted_over_restarts_and_must_be_announced()
    {
        using (var before = new OpenSpool(disk))
        {
            await Task.WhenAll("abcde".Select(name => before.AppendAsync(OpenSpool.DeliveryOf([1], $"{name}"))));
        }

        using var spool = new OpenSpool(disk);
        Delivery sixth = OpenSpool.DeliveryOf([1], "f");
        Assert.Equal(
            Refusal.TooManySensors,
            (await Assert.ThrowsAsync<RefusedException>(() => spool.AppendAsync(sixth))).Cause
        );
        sixth.Catalog.Clear();
        Assert.Contains(
            "not been announced",
            (await Assert.ThrowsAsync<RefusedException>(() => spool.Writer.WriteAsync(sixth, default))).Problem
        );
        Assert.True(await spool.AppendAsync(OpenSpool.DeliveryOf([2], "e")));
    }

    private async Task<byte[]> FillAsync(FaultyDisk? other = null)
    {
        using var spool = new OpenSpool(other ?? disk);
        await spool.AppendAsync(1, 2);
        await spool.AppendAsync(3, 4);
        await spool.AppendAsync(5, 6);
        return (other ?? disk)[First];
    }
}
