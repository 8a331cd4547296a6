using System.CommandLine.Parsing;
using System.Text.RegularExpressions;
using SciTS.Cli;

namespace SciTS.SystemTests.Release;

/// <summary>The README and docs/ against the product.</summary>
public sealed class ManualTests
{
    private static readonly string[] Pages =
    [
        Repository.PathOf("README.md"),
        .. Directory.GetFiles(Repository.PathOf("docs"), "*.md").Order(),
    ];

    // Each without its comment. One with [brackets] is a synopsis.
    private static readonly string[] Lines =
    [
        .. Blocks("sh")
            .SelectMany(block => block.Split('\n'))
            .Select(line => Regex.Replace(line, @"(^|\s+)#.*", ""))
            .Where(line => !line.Contains(" [", StringComparison.Ordinal))
            .Distinct(),
    ];

    [Fact]
    public void Every_link_leads_to_a_file_and_a_heading_and_every_page_is_in_the_index()
    {
        static IEnumerable<string> Anchors(string page) =>
            File.ReadLines(page)
                .Where(line => line.StartsWith('#'))
                .Select(line =>
                    Regex.Replace(line.TrimStart('#', ' ').ToLowerInvariant(), @"[^\w -]", "").Replace(' ', '-')
                );

        Assert.Empty(
            from page in Pages
            from link in Regex.Matches(File.ReadAllText(page), @"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)")
            let target = link.Groups[1].Length == 0
                ? page
                : Path.Combine(Path.GetDirectoryName(page)!, link.Groups[1].Value)
            where !Path.Exists(target) || (link.Groups[2].Success && !Anchors(target).Contains(link.Groups[2].Value))
            select $"{Path.GetFileName(page)}: {link}"
        );
        string index = File.ReadAllText(Repository.PathOf("docs/README.md"));
        Assert.All(Pages.Select(Path.GetFileName).Where(name => name != "README.md"), name =>
            Assert.Contains($"({name})", index)
        );
    }

    [Fact]
    public void Every_command_is_one_that_the_product_has()
    {
        string agent = File.ReadAllText(Repository.PathOf("tests/snapshots/daq-cli.txt"));
        string makefile = File.ReadAllText(Repository.PathOf("Makefile"));
        string[][] Uses(string program) =>
            [
                .. from line in Lines
                from use in Regex.Matches(
                    line.Replace("exec scits ", "", StringComparison.Ordinal),
                    $@"(?:^|\./|sudo |\| |compose )(?:{program}) ([^|>&]*)"
                )
                select CommandLineParser.SplitCommandLine(use.Groups[1].Value.Replace('\'', '"')).ToArray(),
            ];

        Assert.True(Uses("scits").Length > 50 && Uses("scits-daq|scits daq").Length > 10 && Uses("make").Length > 5);
        Assert.Empty(
            from words in Uses("scits")
            where words[0] != "daq"
            from error in Commands.Parse(words).Errors
            select $"{string.Join(' ', words)}: {error.Message}"
        );
        Assert.All(Uses("scits-daq|scits daq"), words =>
        {
            string flags = agent
                .Split("\nscits-daq ")
                .Single(part => Regex.IsMatch(part, $"^(scits-daq )?{words[0]}\\b"));
            Assert.All(words.Where(word => word.StartsWith("--", StringComparison.Ordinal)), flag =>
                Assert.Matches($@"  {flag}\b", flags)
            );
        });
        Assert.All(Uses("make"), words => Assert.Contains($"\n{words[0]}:", makefile));
    }

    /// <summary>
    /// All that need only a store, or nothing. The others need a PLC, a detector, Docker or minutes, and have tests of
    /// their own.
    /// </summary>
    [Fact]
    public async Task The_commands_for_recording_reading_and_operating_run_as_they_are_printed()
    {
        await using RunningStore store = await RunningStore.StartAsync();
        await store.Http.WriteAsync("cryo t1=4.2,t2=4.3\nplant/Cryo/T1 value=27\nset value=1");
        store.Folder.Write("logger.csv", "time,a\n2026-03-24 08:00:00,1\n");
        File.Copy(store.Folder["logger.csv"], store.Folder["hall.csv"]);
        string[] runnable =
        [
            .. Lines
                .Where(line =>
                    Regex.IsMatch(
                        line,
                        @"^(curl .*:8480|(\./)?scits (query|sensors|gaps|sql-login|plan|backup|import \w+\.csv|bench show|.* --dry-run))"
                    ) && !line.Contains("host=old", StringComparison.Ordinal)
                )
                .OrderBy(line => line.Contains("--dry-run", StringComparison.Ordinal)),
        ];

        Assert.True(runnable.Length > 25, string.Join('\n', runnable));
        foreach (string line in runnable)
        {
            string here = line.Replace("./scits", "scits")
                .Replace("http://127.0.0.1:8480", store.Url)
                .Replace("curl", "curl --fail --silent --show-error");
            Outcome outcome = await Tool.RunAsync(
                "bash",
                ["-c", $"cd \"$0\" && {here}", store.Folder.Path],
                ("PATH", $"{Repository.Root}:{Environment.GetEnvironmentVariable("PATH")}"),
                ("SCITS_URL", store.Url)
            );
            Assert.True(outcome.Code == 0, $"{line}\n{outcome.Errors}");
        }

        foreach (
            string sql in Blocks("sql")
                .SelectMany(block =>
                    block.Split(';', StringSplitOptions.RemoveEmptyEntries | StringSplitOptions.TrimEntries)
                )
                .Where(sql => sql.Contains("FROM readings", StringComparison.Ordinal))
        )
        {
            Assert.NotEmpty(await store.RowsAsync(sql));
        }
    }

    private static IEnumerable<string> Blocks(string language) =>
        Pages
            .SelectMany(page =>
                Regex.Matches(File.ReadAllText(page), $"```{language}\n(.*?)\n```", RegexOptions.Singleline)
            )
            .Select(block => block.Groups[1].Value);
}
