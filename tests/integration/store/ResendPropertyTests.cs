using SciTS.Core;
using SciTS.Core.Recording;

namespace SciTS.IntegrationTests.Store;

[Collection(nameof(RealServers))]
public sealed class ResendPropertyTests(RealServers servers)
{
    private static readonly (SampleValue Value, uint Status)[] Contents =
    [
        (SampleValue.Of(1.0), Status.Good),
        (SampleValue.Of(1.0), Status.Bad),
        (SampleValue.Of(3L), Status.Good),
        (SampleValue.Of(true), Status.Good),
        (SampleValue.Of(2.0), Status.Good),
        (SampleValue.Of(double.NaN), Status.Good),
        (SampleValue.Of("open"), Status.Good),
        (SampleValue.Of("shut"), Status.Good),
        (SampleValue.Of(1L << 60), Status.Uncertain),
        (SampleValue.Of((1L << 60) + 1), Status.Uncertain),
    ];

    // Two stores take turns on one database. Some blocks are broken off after their raw insert, and resumed.
    [Fact]
    public async Task Any_regrouping_of_resent_samples_stores_each_once_in_its_order_of_arrival()
    {
        var random = new Random(16);
        using OwnClickHouse own = await OwnClickHouse.OnAsync(servers);
        await using RunningStore first = await RunningStore.StartAsync(own.Use);
        await using RunningStore second = await RunningStore.StartAsync(settings =>
            own.Use(settings) with
            {
                Name = "second",
                ClickHouse = own.Server.Address,
            }
        );
        long hour = TimeSpan.FromHours(1).Nanoseconds();
        long now = Timestamps.Now;
        long[] eras = [long.MinValue, 1_774_339_200_000_000_000, -hour, now - hour, now + hour, long.MaxValue - hour];

        List<Sample> arrived = [];
        for (int round = 0; round < 12; round++)
        {
            Sample[] fresh =
            [
                new("once0", eras[1] + round, 0),
                .. Enumerable
                    .Range(0, 25)
                    .Select(_ => new Sample(
                        $"once{random.Next(3)}",
                        eras[random.Next(eras.Length)] + (random.Next(round + 2) * hour / 150),
                        random.Next(Contents.Length)
                    )),
            ];
            Sample[] sent = [.. fresh, .. fresh[..3], .. arrived.Where(_ => random.Next(3) == 0)];
            random.Shuffle(sent);
            arrived = [.. arrived.Concat(sent).Distinct()];

            if (round == 7)
            {
                await BreakOffAndResumeAsync(first, own, DeliveryOf(sent));
            }
            else
            {
                await (random.Next(3) == 0 ? second : first).WriteAsync(DeliveryOf(sent));
            }
        }

        IEnumerable<string> expected = arrived
            .GroupBy(sample => (sample.Sensor, sample.Time))
            .SelectMany(group => group.Select((sample, ordinal) => $"{sample} {ordinal}"));
        List<string> stored = await first.Sql.RowsAsync(
            "SELECT name, toUnixTimestamp64Nano(time), toInt8(kind), value, remainder, text, status, ordinal "
                + "FROM samples JOIN sensor_list USING sensor_id WHERE name LIKE 'once%'",
            row =>
            {
                var kind = (ValueKind)row.GetFieldValue<sbyte>(2);
                SampleValue value =
                    kind == ValueKind.Text
                        ? SampleValue.Of(row.GetString(5))
                        : new SampleValue(kind, row.GetDouble(3), row.GetInt16(4));
                var content = SampleContent.Of(value, row.GetFieldValue<uint>(6));
                int index = Array.FindIndex(Contents, one => SampleContent.Of(one.Value, one.Status) == content);
                return $"{new Sample(row.GetString(0), row.GetInt64(1), index)} {row.GetValue(7)}";
            },
            default
        );
        Assert.Equal(expected.Order(), stored.Order());

        double[] counted =
        [
            .. arrived
                .Select(sample => Contents[sample.Content])
                .Where(one => one.Status == Status.Good && double.IsFinite(one.Value.Number))
                .Select(one => one.Value.Number),
        ];
        Assert.Equal(
            Enumerable.Repeat($"{counted.Length} {counted.Sum()}", 2),
            (await first.Sql.TotalsAsync("once%"))[1..]
        );
    }

    private static async Task BreakOffAndResumeAsync(RunningStore store, OwnClickHouse own, Delivery delivery)
    {
        own.Link.CutsAfterLoss = true;
        own.Link.LoseReplyTo = "-202603-samples";
        await store.Server.Sink.WriteAsync(delivery, default);
        await Wait.UntilAsync(() => own.Link.LoseReplyTo is null, "the reply is lost");
        await store.StopAsync();
        own.Link.Mend();
        await store.RestartAsync(own.Use);
        await store.FlushAsync();
    }

    private static Delivery DeliveryOf(Sample[] samples)
    {
        var delivery = new Delivery();
        foreach (Sample sample in samples)
        {
            (SampleValue value, uint status) = Contents[sample.Content];
            delivery.Samples.Add(delivery.Announce(new SensorChange(sample.Sensor)), sample.Time, value, status);
        }

        return delivery;
    }

    /// <param name="Content">An index into <see cref="Contents"/>.</param>
    private sealed record Sample(string Sensor, long Time, int Content);
}
