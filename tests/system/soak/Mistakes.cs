using System.Net;
using System.Net.Http.Json;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Api;

namespace SciTS.SystemTests.Soak;

/// <summary>
/// Writes a sensor, sends its samples again in other groups, deletes some, brings them back and renames it, while
/// other faults strike. A sample's value is its number, from which its time follows.
/// </summary>
internal sealed class Mistakes(Site site) : IDisposable
{
    private const int Added = 600;
    private const long FirstSecond = 1_767_225_600;
    private const long SecondsApart = 17;

    private readonly HttpClient http = new() { BaseAddress = new Uri(site.Url), Timeout = TimeSpan.FromSeconds(10) };
    private readonly SortedSet<int> expected = [];
    private readonly List<string> done = [];
    private int written;
    private int renames;
    private string? lastReply;

    private string Name => $"mistaken{renames}";

    /// <summary>Also sends deleted samples, which are then stored again.</summary>
    public async Task RepeatAsync()
    {
        await WriteMoreAsync();
        int[] again = [.. Enumerable.Range(0, written).Where(number => number % 3 != 0).TakeLast(3 * Added).Reverse()];
        foreach (int[] group in again.Chunk(Added / 2))
        {
            await WriteAsync(Name, group);
        }
    }

    /// <summary>Deletes twice, and brings the second lot back after half of it has been written again.</summary>
    public async Task DeleteAsync()
    {
        int first = await WriteMoreAsync();
        await DeleteAsync(first + 100, first + 400);
        int deletion = await DeleteAsync(first + 450, first + 550);
        await WriteAsync(Name, Enumerable.Range(first + 500, 50));
        await CorrectAsync(Routes.Undelete, new { number = deletion, yes = true });
        expected.UnionWith(Enumerable.Range(first + 450, 100));
    }

    /// <summary>The new name has some of the same samples already, and some more.</summary>
    public async Task RenameAsync()
    {
        await WriteMoreAsync();
        string old = Name;
        renames++;
        await WriteAsync(Name, Enumerable.Range(written - 50, 100));
        written += 50;
        await CorrectAsync(
            Routes.Rename,
            new
            {
                old,
                @new = Name,
                yes = true,
            }
        );
    }

    public async Task<string> CheckAsync()
    {
        string ofAnyName = string.Join(", ", Enumerable.Range(0, renames + 1).Select(n => $"xxHash64('mistaken{n}')"));
        Assert.Equal(
            expected.Select(number => $"{Name} {SecondOf(number)} {number}"),
            await site.Sql.LinesAsync(
                "SELECT sensor, toUnixTimestamp64Second(time), value FROM readings "
                    + $"WHERE sensor_id IN ({ofAnyName}) ORDER BY time"
            )
        );
        Assert.Equal(
            [$"{Name} {expected.Max}"],
            await site.Sql.LinesAsync(
                $"SELECT name, value FROM sensor_list FULL JOIN latest_readings USING sensor_id WHERE sensor_id IN ({ofAnyName})"
            )
        );
        return $"{expected.Count} samples, each once, after {done.Count} corrections";
    }

    public void Dispose() => http.Dispose();

    private static long SecondOf(int number) => FirstSecond + (number * SecondsApart);

    /// <returns>The number of the first new sample.</returns>
    private async Task<int> WriteMoreAsync()
    {
        await WriteAsync(Name, Enumerable.Range(written, Added));
        written += Added;
        return written - Added;
    }

    private async Task WriteAsync(string sensor, IEnumerable<int> numbers)
    {
        string lines = string.Concat(numbers.Select(number => $"{sensor} value={number} {SecondOf(number)}\n"));
        await Wait.UntilAsync(
            async () => await TryAsync(http.PostAsync("write?precision=s", new StringContent(lines))) is not null,
            () => $"samples of {sensor} are acknowledged. The last reply: {lastReply}"
        );
        expected.UnionWith(numbers);
    }

    private Task<int> DeleteAsync(int first, int end)
    {
        static string Time(int number) => Timestamps.Format(SecondOf(number) * Timestamps.NanosecondsPerSecond);

        expected.ExceptWith(Enumerable.Range(first, end - first));
        return CorrectAsync(
            Routes.Delete,
            new
            {
                sensor = Name,
                from = Time(first),
                to = Time(end),
                yes = true,
            }
        );
    }

    /// <summary>Does as an operator would: after a lost reply, it looks into the list before it asks again.</summary>
    private async Task<int> CorrectAsync(string route, object request)
    {
        await Wait.UntilAsync(
            async () =>
            {
                if (await TryAsync(http.GetAsync(Routes.Corrections)) is not { } list)
                {
                    return false;
                }

                if (JsonElement.Parse(list).EnumerateArray().Skip(done.Count).ToList() is [var entry])
                {
                    return entry.GetProperty("state").GetString() == "done";
                }

                await TryAsync(http.PostAsJsonAsync(route, request), mayBeDone: true);
                return false;
            },
            () => $"correction {done.Count + 1}, {route}, is done. The last reply: {lastReply}"
        );
        done.Add(route);
        return done.Count;
    }

    /// <param name="mayBeDone">Whether an earlier request may have done it meanwhile, so that this is refused.</param>
    /// <returns>Null unless it has succeeded.</returns>
    private async Task<string?> TryAsync(Task<HttpResponseMessage> request, bool mayBeDone = false)
    {
        try
        {
            using HttpResponseMessage reply = await request;
            string body = await reply.Content.ReadAsStringAsync();
            lastReply = body;
            Assert.True(
                reply.IsSuccessStatusCode
                    || reply.StatusCode == HttpStatusCode.ServiceUnavailable
                    || (mayBeDone && reply.StatusCode is HttpStatusCode.BadRequest or HttpStatusCode.NotFound),
                body
            );
            return reply.IsSuccessStatusCode ? body : null;
        }
        catch (Exception error) when (error is HttpRequestException or TaskCanceledException)
        {
            lastReply = error.Message;
            return null;
        }
    }
}
