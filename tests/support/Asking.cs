using System.Net;
using System.Net.Http.Json;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Recording;

namespace SciTS.TestSupport;

internal sealed record Sample(string Sensor, long Time, SampleValue Value, uint Status = 0);

internal sealed record Reply(HttpStatusCode Status, string Body, string Notes)
{
    public string Text
    {
        get
        {
            if (Status != HttpStatusCode.OK)
            {
                throw new Xunit.Sdk.XunitException($"{Status}: {Body}");
            }

            return Body;
        }
    }

    public List<JsonElement> Rows => [.. JsonElement.Parse(Text).EnumerateArray()];

    public List<string> Column(string name) => [.. Rows.Select(row => row.GetProperty(name).ToString())];

    public void IsRefusal(HttpStatusCode status, params string[] words)
    {
        Assert.True(Status == status, $"{Status}: {Body}");
        Assert.All(words, word => Assert.Contains(word, JsonElement.Parse(Body).GetProperty("message").GetString()));
    }
}

internal static class Asking
{
    public const long Second = Timestamps.NanosecondsPerSecond;
    public const long Minute = 60 * Second;
    public const long Hour = 60 * Minute;
    public const string AllTime = "from=0001-01-01&to=9999-12-31";

    public static Task WriteAsync(this RunningStore store, params IEnumerable<Sample> samples)
    {
        var delivery = new Delivery();
        Dictionary<string, ulong> ids = [];
        foreach (Sample sample in samples)
        {
            ulong id = ids.TryGetValue(sample.Sensor, out ulong known)
                ? known
                : ids[sample.Sensor] = delivery.Announce(new SensorChange(sample.Sensor));
            delivery.Samples.Add(id, sample.Time, sample.Value, sample.Status);
        }

        return store.WriteAsync(delivery);
    }

    /// <param name="path">Below the API's root.</param>
    /// <param name="body">Makes it a POST.</param>
    public static async Task<Reply> AskAsync(this RunningStore store, string path, object? body = null)
    {
        var url = new Uri($"{Routes.Api}/{path}", UriKind.Relative);
        using HttpResponseMessage reply = await (
            body is null ? store.Http.GetAsync(url) : store.Http.PostAsJsonAsync(url, body)
        );
        return new Reply(
            reply.StatusCode,
            await reply.Content.ReadAsStringAsync(),
            string.Join('\n', NoteHeader.NotesOf(reply))
        );
    }
}
