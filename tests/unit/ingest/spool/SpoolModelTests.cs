using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.UnitTests.Ingest.Spool;

/// <summary>
/// Random writes, sends, disk faults, kills and power cuts, against a model of the clients and of the store.
/// </summary>
public class SpoolModelTests
{
    [Fact]
    public async Task Whatever_happens_each_acknowledged_sample_is_stored_once()
    {
        var seen = new Tally();
        for (int seed = 0; seed < 150; seed++)
        {
            var random = new Random(seed);
            await new History(new FaultyDisk(random), random, seen).RunAsync();
        }

        Assert.All([seen.Refused, seen.Repeats, seen.Resent, seen.TornTails, seen.Backlogs], count =>
            Assert.True(count > 20, $"{seen}")
        );
    }

    [Theory]
    [InlineData(".segment")]
    [InlineData("ledger.new")]
    [InlineData("registry.new")]
    [InlineData("spool")]
    public async Task The_model_notices_a_missing_sync(string file)
    {
        Exception error = await Assert.ThrowsAnyAsync<Exception>(async () =>
        {
            for (int seed = 0; seed < 150; seed++)
            {
                var random = new Random(seed);
                var disk = new FaultyDisk(random)
                {
                    IgnoresSyncOf = name => name.EndsWith(file, StringComparison.Ordinal),
                };
                await new History(disk, random, new Tally()).RunAsync();
            }
        });
        Assert.True(error is Xunit.Sdk.XunitException or InputException, $"{error}");
    }

    private sealed record Tally
    {
        public long Refused { get; set; }

        public long Repeats { get; set; }

        public long Resent { get; set; }

        public long TornTails { get; set; }

        public long Backlogs { get; set; }
    }

    private sealed class History(FaultyDisk disk, Random random, Tally seen)
    {
        private readonly List<long[]> unanswered = [];
        private readonly List<long[]> acknowledged = [];
        private readonly HashSet<long> everRefused = [];
        private readonly Dictionary<long, long[]> storeByBlock = [];
        private OpenSpool spool = null!;
        private long lastTime;
        private int sourceAcknowledged;

        public async Task RunAsync()
        {
            spool = Open();
            for (int step = 0; step < 120; step++)
            {
                await (
                    random.Next(20) switch
                    {
                        < 6 => WriteAsync(),
                        < 9 => WriteFromSourceAsync(),
                        < 15 => Task.Run(() => Send(finish: random.Next(4) > 0)),
                        < 18 => Task.Run(Disturb),
                        _ => RestartAsync(),
                    }
                );
            }

            // Once the faults stop, everything that had no answer is sent again.
            await RestartAsync();
            for (int round = 0; unanswered.Count > 0 || round == 0; round++)
            {
                Assert.True(round < 100, "The spool does not take writes again.");
                await WriteAsync(more: 0);
                while (Send(finish: true)) { }
            }

            int fromSource = await SourcePositionAsync();
            long[] expected =
            [
                .. Enumerable.Range(1, fromSource).Select(number => (long)-number),
                .. acknowledged.SelectMany(times => times),
            ];

            // A request that had no answer may come twice, which the store sorts out. A checkpoint must prevent that.
            long[] sent = [.. storeByBlock.Values.SelectMany(times => times).Order()];
            Assert.Equal(expected.Order(), sent.Distinct());
            Assert.Distinct(sent.Where(time => !everRefused.Contains(time)));
            Assert.Equal(0, spool.Queue.UnsentSamples);
            Assert.Single(disk.List(), name => name.EndsWith(".segment", StringComparison.Ordinal));
            spool.Dispose();
        }

        private OpenSpool Open() => new(disk, maxBytes: 8000, blockSamples: 12);

        private async Task WriteAsync(int more = 3)
        {
            for (int count = random.Next(more + 1); count > 0; count--)
            {
                unanswered.Add([.. Enumerable.Range(0, random.Next(1, 9)).Select(_ => ++lastTime)]);
            }

            long[][] requests = [.. unanswered];
            bool[] answers = await Task.WhenAll(requests.Select(times => TryAsync(OpenSpool.DeliveryOf(times))));
            acknowledged.AddRange(
                requests.Where((times, index) => answers[index] && unanswered.Remove(times)).ToList()
            );
            everRefused.UnionWith(unanswered.SelectMany(times => times));
        }

        // As the bridge does: it goes on from the checkpoint that it is handed.
        private async Task WriteFromSourceAsync()
        {
            int done = await SourcePositionAsync();
            Delivery delivery = OpenSpool.DeliveryOf([-(done + 1)]);
            delivery.Checkpoint = new Checkpoint("source", done == 0 ? null : $"{done}", $"{done + 1}");
            for (int tries = random.Next(1, 3); tries > 0; tries--)
            {
                if (await TryAsync(delivery))
                {
                    sourceAcknowledged = done + 1;
                }
            }
        }

        private async Task<int> SourcePositionAsync()
        {
            int position = int.Parse(spool.Writer.CheckpointOf("source") ?? "0", provider: null);
            Assert.InRange(position, sourceAcknowledged, int.MaxValue);
            return position;
        }

        private async Task<bool> TryAsync(Delivery delivery)
        {
            try
            {
                await spool.AppendAsync(delivery);
                return true;
            }
            catch (RefusedException refusal) when (refusal.IsTemporary)
            {
                seen.Refused++;
                return false;
            }
        }

        private bool Send(bool finish)
        {
            try
            {
                spool.Queue.FreeSentSegments();
                if (spool.Queue.Take() is not { } block)
                {
                    return false;
                }

                long[] times = block.Delivery.Samples.Times.ToArray();
                Assert.Equal(times.Select(time => 0.5 * time), block.Delivery.Samples.Values.ToArray());
                if (!storeByBlock.TryAdd(block.Number, times))
                {
                    seen.Resent++;
                    Assert.True(block.IsResumed);
                    Assert.Equal(storeByBlock[block.Number], times);
                }

                seen.Backlogs += spool.Queue.Ledger.Backlog.Count;
                if (finish)
                {
                    spool.Queue.Finish();
                }
            }
            catch (IOException) { }

            return true;
        }

        private void Disturb()
        {
            disk.Heal();
            switch (random.Next(4))
            {
                case 0:
                    disk.FailsAfter = random.Next(12);
                    disk.FailsFor = random.Next(1, 3);
                    break;
                case 1:
                    disk.Capacity = disk.List().Sum(name => disk[name].Length) + random.Next(600);
                    break;
            }
        }

        // The process dies in the middle of something, and perhaps again while it recovers.
        private async Task RestartAsync()
        {
            disk.FailsAfter = random.Next(10);
            disk.FailsFor = int.MaxValue;
            await (
                random.Next(3) == 0 ? Task.Run(() => Send(finish: true))
                : random.Next(2) == 0 ? WriteAsync()
                : WriteFromSourceAsync()
            );
            spool.Dispose();
            seen.Repeats += spool.Metrics.WritesRepeated.Value;
            for (spool = null!; spool is null; )
            {
                if (random.Next(3) > 0)
                {
                    disk.CutPower();
                }

                disk.Heal();
                disk.FailsAfter = random.Next(3) == 0 ? random.Next(8) : int.MaxValue;
                disk.FailsFor = int.MaxValue;
                try
                {
                    spool = Open();
                }
                catch (IOException) { }
            }

            disk.Heal();
            seen.TornTails += spool.Metrics.TornTails.Value;
        }
    }
}
