using static SciTS.TestSupport.ComposeClickHouse;

namespace SciTS.IntegrationTests.Compose;

public sealed class ProcessorTests : IDisposable
{
    private readonly TempFolder folder = new();

    public void Dispose() => folder.Dispose();

    [Fact]
    public async Task A_processor_without_AVX2_is_named_before_anything_is_downloaded()
    {
        // A mount namespace of its own shows the script an older x86-64 processor.
        const string Script = """
            mount --bind "$1" /proc/cpuinfo
            uname() { echo x86_64; }
            export -f uname
            XDG_CACHE_HOME=$2 bash "$3" chdb
            """;
        string processor = folder.Write("cpuinfo", "flags : sse4_2 avx\n");
        Outcome fetch = await Tool.RunAsRootAsync(
            "unshare",
            [
                "--mount",
                "--net",
                "bash",
                "-ec",
                Script,
                "-",
                processor,
                folder["cache"],
                PathOf("../services/setup/fetch"),
            ]
        );

        Assert.StartsWith("error: this processor lacks AVX2", fetch.Expect(1).Errors);
        Assert.False(Path.Exists(folder["cache"]));
    }

    [Fact]
    public async Task An_illegal_instruction_in_the_image_of_ClickHouse_is_explained()
    {
        string program = folder.Write("clickhouse", "#!/bin/sh\nulimit -c 0\nkill -ILL $$\n");
        File.SetUnixFileMode(program, UnixFileMode.UserRead | UnixFileMode.UserExecute);
        Outcome start = await Tool.RunAsync("/bin/sh", [PathOf("clickhouse/start")], ("PATH", folder.Path));
        Assert.Contains("needs AVX2", start.Expect(1).Errors);
    }
}
