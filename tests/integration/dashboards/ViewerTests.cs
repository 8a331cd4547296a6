using System.Globalization;
using System.Net;
using System.Text.Json.Nodes;
using Microsoft.Playwright;
using SciTS.Dashboards;
using static Microsoft.Playwright.Assertions;
using static SciTS.IntegrationTests.Dashboards.Experiment;

namespace SciTS.IntegrationTests.Dashboards;

[Collection(nameof(Provisioned))]
public sealed class ViewerTests(Provisioned site)
{
    private static readonly string Planted = $"from={Start}&to={End}&refresh=off";

    [Fact]
    public async Task Every_dashboard_is_drawn_from_the_store_alone_and_no_SQL_crosses_the_wire()
    {
        await using Screen screen = await Screen.OpenAsync(site.Store.Url);
        await screen.ShowAsync($"/?{Planted}");
        foreach (Dashboard dashboard in Dashboard.All)
        {
            await screen.Page.Locator($"nav a[href^='/d/{dashboard.Uid}']").ClickAsync();
            await screen.LoadedAsync();

            await Expect(screen.Page).ToHaveTitleAsync($"{dashboard.Layout["title"]} · SciTS");
            Assert.InRange(
                await screen.Page.Locator("section[data-state=ready]").CountAsync(),
                dashboard.Panels.Count - 1,
                dashboard.Panels.Count + 3
            );
            Assert.Empty(
                await screen
                    .Page.Locator("section[data-state=error], section[data-state=loading], main img")
                    .AllInnerTextsAsync()
            );
            Assert.All(await InkAsync(screen), pixels =>
                Assert.True(pixels > 0, $"A plot of {dashboard.Uid} has nothing in colour.")
            );
        }

        Assert.Empty(screen.Complaints);
        Assert.All(screen.Requests, request => Assert.StartsWith(site.Store.Url, request.Url));
        Assert.Equal(
            ["from", "to", "variables", "maxAge"],
            screen
                .Requests.Where(request => request.PostData is not null)
                .SelectMany(request => JsonNode.Parse(request.PostData!)!.AsObject().Select(pair => pair.Key))
                .Distinct()
        );
        Assert.DoesNotContain("SELECT", await site.Store.Http.GetStringAsync("viewer/dashboards"));
    }

    [Fact]
    public async Task The_cursor_is_shared_a_drag_zooms_and_the_address_is_the_view()
    {
        await using Screen screen = await Screen.OpenAsync(site.Store.Url);
        await screen.ShowAsync($"/?{Planted}&var-sensor=plant/T1&var-sensor=plant/T2");
        LocatorBoundingBoxResult plot = (await screen.Card("plant/T1").Locator(".u-over").BoundingBoxAsync())!;
        Task PointAsync(float share) =>
            screen.Page.Mouse.MoveAsync(plot.X + (share * plot.Width), plot.Y + (plot.Height / 2), new() { Steps = 3 });

        await PointAsync(0.25f);
        string moment = await screen.Card("plant/T1").Locator(".tip .when").InnerTextAsync();
        Assert.InRange(
            DateTimeOffset.Parse($"{moment}+09:00", CultureInfo.InvariantCulture).ToUnixTimeMilliseconds(),
            At(5300),
            At(5500)
        );
        await Expect(screen.Card("plant/T2").Locator(".tip .when")).ToHaveTextAsync(moment);

        await screen.Page.Mouse.DownAsync();
        await PointAsync(0.5f);
        await screen.Page.Mouse.UpAsync();
        await screen.LoadedAsync();
        long Moment(string end) =>
            DateTimeOffset.Parse(screen.Parameter(end)!, CultureInfo.InvariantCulture).ToUnixTimeMilliseconds();
        Assert.InRange(Moment("from"), At(5350), At(5450));
        Assert.InRange(Moment("to"), At(10_750), At(10_850));

        await screen.Control("Share").ClickAsync();
        string link = await screen.Control("This moment").InputValueAsync();
        string shown = await screen.Control("Time range").InnerTextAsync();
        await screen.Page.GoBackAsync();
        Assert.Equal($"{Start}", screen.Parameter("from"));
        await screen.ShowAsync(link);
        await Expect(screen.Control("Time range")).ToHaveTextAsync(shown);
        await Expect(screen.Card("plant/T")).ToHaveCountAsync(2);
    }

    [Fact]
    public async Task A_gap_is_shown_only_in_the_plots_of_its_sources_sensors()
    {
        await using Screen screen = await Screen.OpenAsync(site.Store.Url);
        await screen.ShowAsync(
            $"/d/scits-sensors?from={At(GapFrom - 600)}&to={At(GapTo + 600)}&refresh=off&var-search=odd|cold head"
        );
        async Task<int> NotesInTheMiddleAsync(string sensor)
        {
            await screen.Card(sensor).Locator(".u-over").HoverAsync();
            return await screen.Card(sensor).Locator(".tip .note").CountAsync();
        }

        Assert.Equal(1, await NotesInTheMiddleAsync("plant/T1"));
        Assert.Equal(0, await NotesInTheMiddleAsync("=it"));
    }

    [Fact]
    public async Task Times_are_picked_or_typed_and_the_theme_is_kept()
    {
        await using Screen screen = await Screen.OpenAsync(site.Store.Url);
        await screen.ShowAsync("/?refresh=off");
        await screen.Control("Time range").ClickAsync();
        await screen.Page.GetByText("Last 30 days").ClickAsync();
        Assert.Equal("now-30d", screen.Parameter("from"));

        await screen.Control("Time range").ClickAsync();
        await screen.Control("From").FillAsync("2026-02-30 03:12");
        await screen.Page.Keyboard.PressAsync("Enter");
        await Expect(screen.Page.Locator(".problem")).ToContainTextAsync("'2026-02-30 03:12' is not a time");
        await screen.Control("From").FillAsync("2020-03-04 03:12");
        await screen.Page.Keyboard.PressAsync("Enter");
        Assert.Equal("2020-03-03T18:12:00.000Z", screen.Parameter("from"));

        Task<string> BackgroundAsync() =>
            screen.Page.EvaluateAsync<string>("getComputedStyle(document.body).backgroundColor");
        string light = await BackgroundAsync();
        await screen.Control("Light or dark").ClickAsync();
        await screen.ShowAsync("/?from=yesterday");
        Assert.NotEqual(light, await BackgroundAsync());
        await Expect(screen.Page.Locator(".banner")).ToContainTextAsync("'yesterday' is not a time");
    }

    [Fact]
    public async Task A_sensor_is_found_chosen_and_saved_as_CSV_and_its_name_stays_text()
    {
        await using Screen screen = await Screen.OpenAsync(site.Store.Url);
        await screen.ShowAsync($"/d/scits-sensors?from={At(0)}&to={At(2)}&refresh=off");
        await screen.Control("Search").FillAsync("odd|cold head");
        await screen.Page.Keyboard.PressAsync("Enter");
        await screen.LoadedAsync();
        await screen.Control("Sensors").ClickAsync();
        await Expect(screen.Page.Locator(".options label")).ToHaveTextAsync(["All", Odd, "plant/T1"]);
        await screen.Page.Locator(".options label").Nth(1).ClickAsync();
        await screen.Page.Keyboard.PressAsync("Escape");
        await screen.LoadedAsync();

        IDownload download = await screen.Page.RunAndWaitForDownloadAsync(async () =>
        {
            await screen.Card("Q1").HoverAsync();
            await screen.Card("Q1").GetByLabel("Download as CSV").ClickAsync();
        });
        string Row(int second) =>
            $"{DateTimeOffset.FromUnixTimeMilliseconds(At(second)):yyyy-MM-ddTHH:mm:ss}.250Z,\"'{Odd.Replace("\"", "\"\"")}\",{second},Good";
        Assert.Equal(
            ["Time,Sensor,Reading,Status", Row(1), Row(0)],
            await File.ReadAllLinesAsync(await download.PathAsync())
        );
        await Expect(screen.Page.Locator("section h2").First).ToHaveTextAsync($"{Odd} [<b>]");

        await screen.ShowAsync($"/d/scits-sensors?{Planted}&var-sensor=plant/T1&var-above=27,1");
        await Expect(screen.Page.Locator("section[data-state=error]")).ToContainTextAsync("decimal point");
    }

    [Fact]
    public async Task A_wall_screen_signs_in_follows_the_data_and_shows_nothing_old_while_the_store_is_away()
    {
        const string Read = "a-token-for-reading";
        const string Write = "a-token-for-writing";
        await using RunningStore store = await site.EmptyStoreAsync(settings =>
            settings with
            {
                ReadToken = Read,
                WriteToken = Write,
                Sensors = [new("t") { Max = 5 }],
            }
        );
        Assert.Equal(
            HttpStatusCode.Unauthorized,
            (await store.Http.PostAsync("viewer/scits-overview/panels/1", new StringContent("{}"))).StatusCode
        );
        await using Screen screen = await Screen.OpenAsync(store.Url);
        store.Http.DefaultRequestHeaders.Authorization = new("Bearer", Write);
        await WriteAsync(store, $"t value=1 {Now - Second}");
        await screen.Page.GotoAsync("/?refresh=1s&var-sensor=t");
        await screen.Control("Read token").FillAsync(Write);
        await screen.Page.Keyboard.PressAsync("Enter");
        await Expect(screen.Page.Locator(".problem")).ToHaveTextAsync("That is not this store's read token.");
        await screen.Control("Read token").FillAsync($" {Read} ");
        await screen.Page.Keyboard.PressAsync("Enter");
        await Expect(screen.Card("Wrong now")).ToContainTextAsync("Nothing is wrong");
        await Expect(screen.Card("Packets lost")).ToContainTextAsync("No DAQ agent has reported");

        await WriteAsync(store, $"t value=9 {Now}");
        await Expect(screen.Card("Wrong now")).ToContainTextAsync("9, above 5");
        await Expect(screen.Page.Locator(".tile.is-red")).ToContainTextAsync("Out of limits");

        var address = new IPEndPoint(IPAddress.Loopback, store.Server.Url.Port);
        await store.StopAsync();
        await Expect(screen.Page.Locator(".banner")).ToContainTextAsync("The store does not answer");
        await Expect(screen.Page.Locator(".tile")).ToHaveCountAsync(0);
        await store.RestartAsync(settings =>
            site.OnSpare(settings with { Listen = address, ReadToken = Read, WriteToken = Write })
        );
        await screen.Card("Wrong now").GetByRole(AriaRole.Link, new() { Name = "t", Exact = true }).ClickAsync();
        await Expect(screen.Card("Newest samples")).ToContainTextAsync("High");

        await screen.Control("Sign out").ClickAsync();
        await Expect(screen.Control("Read token")).ToBeVisibleAsync();
        Assert.DoesNotContain(screen.Requests, request => request.Url.Contains(Read, StringComparison.Ordinal));
    }

    [Theory]
    [InlineData("scits-overview/panels/1", "SELECT 1", 400)]
    [InlineData("scits-overview/panels/1", """{"from": 2, "to": 1, "variables": {}}""", 400)]
    [InlineData("scits-overview/panels/1", """{"from": 1, "to": 9e18, "variables": {}}""", 400)]
    [InlineData("scits-overview/panels/1", """{"from": 1, "to": 2, "variables": {"sensor": [null]}}""", 400)]
    [InlineData("scits-overview/panels/1", """{"from": 1, "to": 2, "variables": {"search": ["a", "b"]}}""", 400)]
    [InlineData("scits-overview/panels/99", """{"from": 1, "to": 2, "variables": {}}""", 404)]
    [InlineData("other/variables", """{"from": 1, "to": 2, "variables": {}}""", 404)]
    public async Task A_request_that_no_viewer_makes_is_refused_with_a_remedy(string path, string body, int status)
    {
        using HttpResponseMessage reply = await site.Store.Http.PostAsync($"viewer/{path}", new StringContent(body));

        Assert.Equal(status, (int)reply.StatusCode);
        Assert.NotEmpty((string)JsonNode.Parse(await reply.Content.ReadAsStringAsync())!["remedy"]!);
    }

    /// <summary>For each plot, how many of its pixels are not grey, as its axes and grid are.</summary>
    private static Task<int[]> InkAsync(Screen screen) =>
        screen.Page.EvaluateAsync<int[]>(
            """
            [...document.querySelectorAll("canvas")].map((canvas) => {
              const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
              let coloured = 0;
              for (let at = 0; at < data.length; at += 4) {
                coloured += data[at + 3] > 100 && Math.max(...data.subarray(at, at + 3)) - Math.min(...data.subarray(at, at + 3)) > 80;
              }
              return coloured;
            })
            """
        );
}
