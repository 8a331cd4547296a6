using System.Text.Json;
using SciTS.Services;

namespace SciTS.SystemTests.Release;

/// <summary>What <c>make package</c> made, once for all tests.</summary>
public sealed class Packages : IAsyncLifetime
{
    public TempFolder Folder { get; } = new();

    public async Task InitializeAsync() =>
        (await Tool.RunAsync("make", ["-C", Repository.Root, "package", $"OUT={Folder.Path}"])).Expect(0);

    public Task DisposeAsync()
    {
        Folder.Dispose();
        return Task.CompletedTask;
    }
}

public sealed class PackageTests(Packages packages) : IClassFixture<Packages>
{
    [Theory]
    [InlineData("archive")]
    [InlineData("tool")]
    public async Task An_ordinary_user_runs_the_benchmark_and_the_store_from_it_with_no_checkout(string form)
    {
        await Bundles.FetchAsync(["chdb"], default);
        string dotnet = (await File.ReadAllTextAsync(Repository.PathOf("artifacts/cli.stamp"))).Trim();

        Outcome used = await Tool.RunAsRootAsync(
            Repository.PathOf("tests/system/release/as-user"),
            [packages.Folder.Path, Bundles.FolderOf("chdb"), dotnet, form]
        );

        Assert.Matches(@"\Anobody\nscits-daq .+\n[1-9]\d*\nvalue\n27.2\n\z", used.Expect(0).Output);
    }

    [Fact]
    public async Task An_installed_tree_has_its_parts_its_units_are_valid_and_hardened_and_its_commands_complete()
    {
        using var prefix = new TempFolder();
        Directory.CreateDirectory(prefix["share/scits/store"]);
        File.SetUnixFileMode(prefix.Write("share/scits/store/state.json", "a user's own"), UnixFileMode.UserRead);
        (await Tool.RunAsync("make", ["-C", Repository.Root, "install", $"PREFIX={prefix.Path}"])).Expect(0);

        // With the prefix ~/.local, that is the default store.
        Assert.Equal(UnixFileMode.UserRead, File.GetUnixFileMode(prefix["share/scits/store/state.json"]));

        string[] parts =
        [
            "include/scitsdaq.h",
            "lib/libscitsdaq.so",
            "lib/pkgconfig/scitsdaq.pc",
            "share/scits/dashboards/1-overview.json",
            "share/scits/alerts/rules.json",
            "share/doc/scits/docs/../compose/clickhouse/shards.xml",
            "share/doc/scits/docs/../daq-agent/example/linked.c",
        ];
        Assert.All(parts, part => Assert.True(File.Exists(prefix[part]), part));
        string licences = await File.ReadAllTextAsync(prefix["share/doc/scits/THIRD-PARTY-LICENCES.txt"]);
        Assert.All(
            JsonElement
                .Parse(await File.ReadAllTextAsync(prefix["lib/scits/scits.deps.json"]))
                .GetProperty("libraries")
                .EnumerateObject()
                .Where(library => $"{library.Value.GetProperty("type")}" == "package"),
            library =>
                Assert.Contains($"== {library.Name.Replace('/', ' ')}: ", licences, StringComparison.OrdinalIgnoreCase)
        );

        // The second is a template, which is checked as one instance of it.
        File.Copy(prefix["lib/systemd/system/scits-daq@.service"], prefix["scits-daq@eth0.service"]);
        foreach (string unit in new[] { prefix["lib/systemd/system/scits.service"], prefix["scits-daq@eth0.service"] })
        {
            Assert.Equal(
                "",
                (await Tool.RunAsync("systemd-analyze", ["verify", "--man=no", "--recursive-errors=no", unit]))
                    .Expect(0)
                    .Errors
            );
            (await Tool.RunAsync("systemd-analyze", ["security", "--offline=true", "--threshold=30", unit])).Expect(0);
        }

        async Task<string> CompleteAsync(string program, params string[] words) =>
            (
                await Tool.RunAsync(
                    "bash",
                    [
                        "-c",
                        """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _scits; echo "${COMPREPLY[*]}" """,
                        prefix[$"share/bash-completion/completions/{program}"],
                        prefix[$"bin/{program}"],
                        .. words,
                    ]
                )
            )
                .Expect(0)
                .Output.Trim();

        Assert.Equal("backup bench", await CompleteAsync("scits", "b"));
        Assert.Equal("--data-dir", await CompleteAsync("scits", "serve", "--d"));
        Assert.Equal("downsample", await CompleteAsync("scits", "query", "d"));
        Assert.Equal("stddev sum", await CompleteAsync("scits", "query", "q4", "--fn", "s"));
        Assert.Equal("smoke", await CompleteAsync("scits", "bench", "run", "sm"));
        Assert.Equal("influxdb", await CompleteAsync("scits", "bench", "run", "--target", "i"));
        Assert.Equal("", await CompleteAsync("scits", "import", "lo"));
        Assert.Equal("simulate", await CompleteAsync("scits", "daq", "si"));
        Assert.Equal("--interface", await CompleteAsync("scits-daq", "receive", "--inte"));
    }
}
