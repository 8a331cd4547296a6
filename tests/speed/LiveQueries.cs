using System.Diagnostics;
using System.Text;
using SciTS.Core.Servers;

namespace SciTS.Speed;

/// <summary>Queries of the recent past under live writes, on the store and on its peers, each of which runs alone.</summary>
internal static class LiveQueries
{
    private const string Database = "live";
    private const int SensorsAsked = 10,
        WarmupRounds = 10,
        MaxRounds = 400;

    private static readonly TimeSpan MaxAskingTime = TimeSpan.FromSeconds(35);
    private static readonly TimeSpan Pause = TimeSpan.FromMilliseconds(15);

    private enum Work
    {
        Raw,
        FirstMeans,
        MeansAgain,
    }

    public static async IAsyncEnumerable<Finding> MeasureAsync(Harness harness)
    {
        ILookup<Work, double> own;
        await using (Serve serve = await Serve.StartAsync(harness))
        {
            own = await RunAsync(serve.Http, new ScitsDialect(), settle: serve.FlushAsync);
        }

        ILookup<Work, double> victoria = await RunPeerAsync(harness, Peer.Victoria, new VictoriaDialect());
        ILookup<Work, double> influx = await RunPeerAsync(harness, Peer.Influx, new InfluxDialect(Database));

        Finding Median(Work work, string what) =>
            new(
                $"{what}, median and p99",
                $"{Describe(own[work])}; VictoriaMetrics {Describe(victoria[work])}; InfluxDB {Describe(influx[work])}",
                "a median no slower than the faster peer's",
                Finding.Median(own[work]) <= Math.Min(Finding.Median(victoria[work]), Finding.Median(influx[work]))
            );

        yield return Median(Work.Raw, "Raw samples of 10 sensors over the last 5 minutes");
        yield return new("The p99 of those", $"{P99(own[Work.Raw]):0.0} ms", "under 25", P99(own[Work.Raw]) < 25);
        yield return Median(Work.FirstMeans, "Hourly means of 10 sensors over a day, asked for the first time");
        yield return Median(Work.MeansAgain, "The same for sensors that were asked before");
    }

    private static double P99(IEnumerable<double> times) =>
        times.Order().ElementAt((int)Math.Ceiling(0.99 * times.Count()) - 1);

    private static string Describe(IEnumerable<double> times) =>
        $"{Finding.Median(times):0.0} and {P99(times):0.0} ms of {times.Count()}";

    private static async Task<ILookup<Work, double>> RunPeerAsync(Harness harness, Peer peer, ILiveDialect dialect)
    {
        await using IManagedServer server = await harness.StartAsync(peer.Service);
        using HttpClient http = HttpClients.For(server.Address);
        await peer.CreateAsync(http, Database);
        return await RunAsync(http, dialect, settle: () => peer.FlushAsync(http));
    }

    /// <param name="settle">Makes the history queryable.</param>
    /// <returns>The milliseconds that each query took.</returns>
    private static async Task<ILookup<Work, double>> RunAsync(HttpClient http, ILiveDialect dialect, Func<Task> settle)
    {
        var plant = new LivePlant(http, $"write?db={Database}&precision=ms");
        await plant.SendHistoryAsync();
        await settle();

        using var stop = new CancellationTokenSource();
        Task writing = Task.Run(() => plant.SendLiveAsync(stop.Token));
        List<(Work Work, Reply Reply)> replies = [];
        var asking = Stopwatch.StartNew();
        foreach ((Work work, int[] sensors) in Plan().TakeWhile(_ => asking.Elapsed < MaxAskingTime))
        {
            await Task.Delay(Pause);
            replies.Add((work, await AskAsync(http, dialect, plant, work, sensors)));
        }

        long behind = LivePlant.Now - plant.AcknowledgedUntil;
        await stop.CancelAsync();
        await writing;
        if (behind > 2000)
        {
            throw new InvalidOperationException($"The live writes have fallen {behind} ms behind the clock.");
        }

        // The answers are checked only now, so that this takes no time from the store.
        replies.ForEach(asked => Check(asked.Reply, dialect, plant));
        return replies
            .Skip(WarmupRounds * Enum.GetValues<Work>().Length)
            .ToLookup(asked => asked.Work, asked => asked.Reply.Milliseconds);
    }

    // Raw samples are asked of other sensors than means, so that they warm nothing for those.
    private static IEnumerable<(Work, int[])> Plan()
    {
        var random = new Random(3);
        int[] sensors = [.. Enumerable.Range(0, LivePlant.Sensors)];
        random.Shuffle(sensors);
        int[][] sets = [.. sensors.Chunk(SensorsAsked)];
        for (int round = 0; round < WarmupRounds + MaxRounds; round++)
        {
            yield return (Work.Raw, sets[^(round + 1)]);
            yield return (Work.FirstMeans, sets[round]);
            yield return (Work.MeansAgain, sets[random.Next(round + 1)]);
        }
    }

    private static async Task<Reply> AskAsync(
        HttpClient http,
        ILiveDialect dialect,
        LivePlant plant,
        Work work,
        int[] sensors
    )
    {
        long acknowledged = plant.AcknowledgedUntil;
        long now = LivePlant.Now;
        long from = work == Work.Raw ? now - (5 * LivePlant.Minute) : ((now / LivePlant.Hour) - 23) * LivePlant.Hour;
        var question = new LiveQuestion(IsHourly: work != Work.Raw, sensors, from, now);
        string path = dialect.PathOf(question);

        var clock = Stopwatch.StartNew();
        byte[] answer = await http.GetByteArrayAsync(path);
        return new Reply(question, answer, clock.Elapsed.TotalMilliseconds, acknowledged, LivePlant.Now);
    }

    // An answer must have all that was acknowledged before the question, and may have what was on its way.
    private static void Check(Reply reply, ILiveDialect dialect, LivePlant plant)
    {
        LiveQuestion question = reply.Question;
        ILookup<int, Point> answer = dialect
            .Read(question, Encoding.UTF8.GetString(reply.Answer))
            .ToLookup(row => row.Sensor, row => row.Point);
        foreach (int sensor in question.Sensors)
        {
            List<Point> sent = plant.SamplesOf(sensor, question.From, reply.AnsweredAt + 1);
            int required = sent.Count(sample => sample.Time < reply.AcknowledgedUntil - dialect.AllowedLag);
            bool isRight = Enumerable
                .Range(required, sent.Count - required + 1)
                .Select(count => question.IsHourly ? MeansOf(sent[..count]) : sent[..count])
                .Any(expected => AreEqual(expected, [.. answer[sensor]]));
            if (!isRight || answer.Count != question.Sensors.Length)
            {
                throw new InvalidOperationException($"The answer to {dialect.PathOf(question)} is wrong for {sensor}.");
            }
        }
    }

    private static List<Point> MeansOf(List<Point> samples) =>
        [
            .. samples
                .GroupBy(sample => sample.Time / LivePlant.Hour * LivePlant.Hour)
                .Select(hour => new Point(hour.Key, hour.Average(sample => sample.Value))),
        ];

    private static bool AreEqual(List<Point> expected, List<Point> found) =>
        expected.Count == found.Count
        && expected
            .Zip(found)
            .All(pair => pair.First.Time == pair.Second.Time && Math.Abs(pair.First.Value - pair.Second.Value) < 1e-8);

    private sealed record Reply(
        LiveQuestion Question,
        byte[] Answer,
        double Milliseconds,
        long AcknowledgedUntil,
        long AnsweredAt
    );
}
