using System.Net;
using System.Text;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Dashboards;
using static SciTS.IntegrationTests.Dashboards.Experiment;

namespace SciTS.IntegrationTests.Dashboards;

/// <summary>What screens share, and what they draw without ClickHouse.</summary>
[Collection(nameof(Provisioned))]
public sealed class SharingTests(Provisioned site)
{
    [Fact]
    public async Task Screens_share_only_the_same_question_and_the_recent_past_is_drawn_while_ClickHouse_is_away()
    {
        using var link = new FaultyLink(site.ClickHouse.Writer.Endpoint.Port);
        await using RunningStore store = await site.EmptyStoreAsync(settings =>
            settings with
            {
                ClickHouse = link.To(site.ClickHouse.Writer),
                Sensors = [new("t") { Max = 5 }],
            }
        );
        await Wait.UntilAsync(() => store.Server.Pipeline.Memory.AnswersAlone, "the memory is loaded");
        async Task<string> AskAsync(string part, string sensor = "t", int maxAge = 0)
        {
            var request = new ViewRequest(
                Now - Hour,
                Now + 1,
                new()
                {
                    ["plotted"] = [sensor],
                    ["agent"] = ["a b"],
                    ["store"] = ["test"],
                },
                maxAge
            );
            using var body = new StringContent(JsonSerializer.Serialize(request), Encoding.UTF8);
            using HttpResponseMessage reply = await store.Http.PostAsync($"viewer/scits-{part}", body);
            string text = await reply.Content.ReadAsStringAsync();
            Assert.True(reply.StatusCode == HttpStatusCode.OK, $"{part}: {text}");
            return text;
        }

        async Task WriteAsync(string sensor, double value)
        {
            var delivery = new Delivery();
            delivery.Samples.Add(delivery.Announce(new(sensor)), Timestamps.Now, SampleValue.Of(value));
            await store.Server.Sink.WriteAsync(delivery, default);
        }

        const string Raw = "sensors/panels/11";
        await WriteAsync("u", 333.5);
        await WriteAsync("daq.loss.packets{host=a,interface=b,place=wire}", 0);
        await store.FlushAsync();

        // On a busy machine the first answer may grow too old meanwhile.
        int value = 0;
        await Wait.UntilAsync(
            async () =>
            {
                string first = await AskAsync(Raw);
                await WriteAsync("t", ++value + 0.25);
                return await AskAsync(Raw, maxAge: 10_000) == first;
            },
            "a screen is given another's answer"
        );
        Assert.Contains("333.5", await AskAsync(Raw, "u", maxAge: 10_000));
        Assert.Contains($"{value}.25", await AskAsync(Raw));

        link.Cut();
        await WriteAsync("t", 77.5);
        await WriteAsync("daq.loss.packets{host=a,interface=b,place=wire}", 4242);
        await Wait.UntilAsync(() => store.Server.Pipeline.Failure is not null, "ClickHouse is found away");
        foreach (string name in new[] { "overview", "sensors", "daq", "platform" })
        {
            IEnumerable<string> parts = Dashboard
                .Named($"scits-{name}")
                .Panels.Where(panel => panel.Targets![0].Question is not null)
                .Select(panel => $"panels/{panel.Id}");
            await Task.WhenAll(parts.Concat(["variables", "annotations"]).Select(part => AskAsync($"{name}/{part}")));
        }

        Assert.Contains("77.5", await AskAsync(Raw));
        Assert.Contains("77.5", await AskAsync("sensors/panels/1"));
        Assert.Contains("77.5, above 5", await AskAsync("overview/panels/5"));
        await Wait.UntilAsync(
            async () => (await AskAsync("overview/panels/5")).Contains("takes no writes", StringComparison.Ordinal),
            "the outage is a fault"
        );
        Assert.Contains("4242", await AskAsync("daq/panels/5"));
    }
}
