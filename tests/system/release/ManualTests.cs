using System.Text.Json;

namespace SciTS.SystemTests.Release;

/// <summary>Runs the manual's examples on a real store. <see cref="ManualBlock"/> says how to exclude one.</summary>
public sealed class ManualTests(ManualReader reader) : IClassFixture<ManualReader>
{
    /// <summary>The pages with commands to run, except "First steps", which the fixture has already run.</summary>
    public static TheoryData<string> PagesWithCommands()
    {
        IEnumerable<string> names = ManualPage
            .Chapters()
            .Where(page => page.Name != ManualReader.FirstSteps)
            .Where(page => page.Blocks("sh").Any(block => !block.IsExcluded))
            .Select(page => page.Name);
        return [.. names];
    }

    [Theory]
    [MemberData(nameof(PagesWithCommands))]
    public async Task The_commands_of_a_page_run_as_they_are_printed(string page)
    {
        await using ManualShell shell = reader.OpenShell();
        await reader.FollowAsync(new ManualPage(page), shell);
    }

    [Fact]
    public async Task Every_SQL_example_finds_rows_with_the_login_that_the_store_gives()
    {
        await using ManualShell shell = reader.OpenShell();
        Outcome printed = await shell.RunAsync("scits sql-login --json 2>/dev/null");
        JsonElement login = JsonElement.Parse(printed.Expect(0).Output);

        using var clickHouse = new HttpClient();
        clickHouse.DefaultRequestHeaders.Add("X-ClickHouse-User", login.GetProperty("user").GetString());
        clickHouse.DefaultRequestHeaders.Add("X-ClickHouse-Key", login.GetProperty("password").GetString());
        clickHouse.DefaultRequestHeaders.Add("X-ClickHouse-Database", login.GetProperty("database").GetString());
        var url = new Uri($"http://{login.GetProperty("host")}:{login.GetProperty("http_port")}");

        List<ManualBlock> examples = [.. ManualPage.Chapters().SelectMany(page => page.Blocks("sql"))];
        Assert.NotEmpty(examples);
        foreach (ManualBlock example in examples)
        {
            using var query = new StringContent(example.Code);
            using HttpResponseMessage reply = await clickHouse.PostAsync(url, query);
            string rows = await reply.Content.ReadAsStringAsync();
            Assert.True(reply.IsSuccessStatusCode, $"{example.Code}\n{rows}");
            Assert.NotEmpty(rows);
        }
    }
}
