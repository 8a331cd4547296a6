using System.Net;
using System.Text;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.ClickHouse;

namespace SciTS.SystemTests.Soak;

/// <summary>
/// Writes numbered batches of line protocol, asks for them meanwhile, and remembers which were acknowledged. A sample's
/// value is its number, from which its sensor and time follow. The times jump about in two months.
/// </summary>
/// <param name="insists">Whether it repeats a request until it is acknowledged, or goes on with the next.</param>
internal sealed class LineWriter(string name, string url, bool insists) : IDisposable
{
    private const int Lines = 1000,
        Sensors = 10,
        Seconds = 5_000_000,
        Stride = 7919;

    private const long FirstSecond = 1_767_225_600;

    private readonly HttpClient http = new() { BaseAddress = new Uri(url), Timeout = TimeSpan.FromSeconds(10) };
    private readonly HashSet<long> unanswered = [];
    private long begun,
        acknowledged,
        lastAcknowledged = -1,
        answers,
        answersChecked,
        wrongAnswers;

    /// <summary>How many writes the store has acknowledged or refused.</summary>
    public long Answers => Volatile.Read(ref answers);

    private IEnumerable<string> Names => Enumerable.Range(0, Sensors).Select(sensor => $"{name}.s{sensor}");

    public async Task WriteAsync(CancellationToken stop)
    {
        using var pace = new PeriodicTimer(TimeSpan.FromMilliseconds(200));
        while (!stop.IsCancellationRequested && await pace.WaitForNextTickAsync(CancellationToken.None))
        {
            long batch = Interlocked.Increment(ref begun) - 1;
            var body = new StringBuilder();
            for (int line = 0; line < Lines; line++)
            {
                body.Append(
                    provider: null,
                    $"{name} s{line % Sensors}={(batch * Lines) + line}i {(SecondOf(batch) * 1000) + line}\n"
                );
            }

            if (insists)
            {
                await Wait.UntilAsync(() => TryPostAsync($"{body}"), $"a batch of {name} is acknowledged");
            }
            else if (!await TryPostAsync($"{body}"))
            {
                unanswered.Add(batch);
                continue;
            }

            Volatile.Write(ref lastAcknowledged, batch);
            Interlocked.Increment(ref acknowledged);
        }
    }

    /// <summary>A query may fail, or say that samples are missing. Any other answer must be right.</summary>
    public async Task AskAsync(CancellationToken stop)
    {
        using var pace = new PeriodicTimer(TimeSpan.FromSeconds(2));
        while (!stop.IsCancellationRequested && await pace.WaitForNextTickAsync(CancellationToken.None))
        {
            long atLeast = Volatile.Read(ref acknowledged);
            long batch = Volatile.Read(ref lastAcknowledged);
            if (batch >= 0 && await TryAskAsync("sum", SecondOf(batch), seconds: 1) is { } sum)
            {
                if (sum != (batch * Lines * Lines) + (Lines * (Lines - 1) / 2))
                {
                    wrongAnswers++;
                }
            }

            if (batch >= 0 && await TryAskAsync("count", FirstSecond, Seconds) is { } count)
            {
                wrongAnswers += count >= atLeast * Lines && count <= Volatile.Read(ref begun) * Lines ? 0 : 1;
            }
        }
    }

    public async Task<string> CheckAsync(ClickHouseSession sql)
    {
        List<(long Batch, bool IsRight)> stored = await sql.RowsAsync(
            $"""
            WITH [{string.Join(
                ", ",
                Names.Select(sensor => $"xxHash64('{sensor}')")
            )}] AS ids, toInt64(value) AS number, number % {Lines} AS line
            SELECT intDiv(number, {Lines}) AS batch, toBool(count() = {Lines} AND groupBitmap(toUInt16(line)) = {Lines} AND min(
                sensor_id = ids[line % {Sensors} + 1]
                AND toUnixTimestamp64Milli(time) = ({FirstSecond} + batch * {Stride} % {Seconds}) * 1000 + line))
            FROM samples WHERE sensor_id IN ids GROUP BY batch
            """,
            row => (row.GetInt64(0), row.GetBoolean(1)),
            default
        );
        long[] lost =
        [
            .. Enumerable
                .Range(0, (int)begun)
                .Select(batch => (long)batch)
                .Except(unanswered)
                .Except(stored.Select(one => one.Batch)),
        ];
        long[] wrong = [.. stored.Where(one => !one.IsRight || one.Batch >= begun).Select(one => one.Batch)];
        Assert.True(
            lost.Length + wrong.Length == 0,
            $"{lost.Length} acknowledged batches are lost [{string.Join(' ', lost.Take(9))}], "
                + $"and {wrong.Length} are doubled or not as sent [{string.Join(' ', wrong.Take(9))}]."
        );
        Assert.True(wrongAnswers == 0, $"{wrongAnswers} of {answersChecked} queries were answered wrongly.");
        Assert.True(acknowledged > 0 && answersChecked > 0, "Nothing was acknowledged, or no query was answered.");
        return $"{acknowledged * Lines} acknowledged samples, each once; {stored.Count - acknowledged} of "
            + $"{unanswered.Count} unanswered batches, each whole; {answersChecked} right answers";
    }

    public void Dispose() => http.Dispose();

    private static long SecondOf(long batch) => FirstSecond + (batch * Stride % Seconds);

    /// <returns>Null for no answer, or one that says to try later.</returns>
    private static async Task<HttpResponseMessage?> TryAsync(Task<HttpResponseMessage> request)
    {
        try
        {
            HttpResponseMessage reply = await request;
            Assert.True(
                reply.IsSuccessStatusCode || reply.StatusCode == HttpStatusCode.ServiceUnavailable,
                await reply.Content.ReadAsStringAsync()
            );
            return reply.IsSuccessStatusCode ? reply : null;
        }
        catch (Exception error) when (error is HttpRequestException or TaskCanceledException)
        {
            return null;
        }
    }

    private async Task<bool> TryPostAsync(string body)
    {
        Task<HttpResponseMessage> request = http.PostAsync("write?precision=ms", new StringContent(body));
        bool isAcknowledged = await TryAsync(request) is not null;
        Interlocked.Add(ref answers, request.IsCompletedSuccessfully ? 1 : 0);
        return isAcknowledged;
    }

    private async Task<double?> TryAskAsync(string function, long from, long seconds)
    {
        static string Time(long second) => Timestamps.Format(second * Timestamps.NanosecondsPerSecond);

        string path =
            $"api/v1/query/aggregate?fn={function}&from={Time(from)}&to={Time(from + seconds)}&sensor={string.Join("&sensor=", Names)}";
        if (
            await TryAsync(http.GetAsync(path)) is not { } reply
            || NoteHeader.NotesOf(reply).Any(note => note.Contains("may be missing", StringComparison.Ordinal))
        )
        {
            return null;
        }

        answersChecked++;
        return JsonElement
            .Parse(await reply.Content.ReadAsStringAsync())
            .EnumerateArray()
            .Sum(row => row.GetProperty("value").GetDouble());
    }
}
