using System.Text.Json.Nodes;
using System.Text.RegularExpressions;

namespace SciTS.Tests.Compose;

/// <summary>The agent with the user, the file capabilities and the bounding set of its container.</summary>
public sealed class CapabilityTests
{
    // The bits 12, 13, 14 and 39: NET_ADMIN, NET_RAW, IPC_LOCK and BPF.
    internal const string UserWithTheFour = @"Uid:(\t10001){4}\nCapEff:\t0000008000007000";

    internal static async Task<string> AgentAsync() =>
        (await Tool.RunAsync(Repository.PathOf("daq-agent/build"), [])).Expect(0).Output.Trim();

    /// <param name="command">Starts an agent on daq0, port 5000.</param>
    internal static async Task<Outcome> OnVethAsync(params string[] command) =>
        await Tool.RunAsRootAsync(Repository.PathOf("tests/compose/on-veth"), [await AgentAsync(), .. command]);

    [Fact]
    public async Task The_four_capabilities_are_enough_for_AF_XDP_and_none_is_not()
    {
        JsonNode daq = (await ComposeFile.ServicesAsync("daq"))["daq"]!;
        string onFile = Regex
            .Match(File.ReadAllText(ComposeClickHouse.PathOf("Dockerfile")), @"setcap (\S+)")
            .Groups[1]
            .Value;

        // Another user may not be able to enter the checkout.
        DirectoryInfo folder = Directory.CreateDirectory($"/var/tmp/scits-{Guid.NewGuid():N}");
        try
        {
            string program = Path.Combine(folder.FullName, "scits-daq");
            File.Copy(await AgentAsync(), program);
            string[] command =
            [
                .. "setpriv --reuid 10001 --regid 10001 --clear-groups --inh-caps -all --bounding-set".Split(' '),
                $"-all,+{string.Join(",+", daq.Words("cap_add"))}".ToLowerInvariant(),
                program,
                .. "receive --interface daq0 --ports 5000 --sequence offset=0,width=8,order=le".Split(' '),
            ];

            Assert.Contains("CAP_", (await OnVethAsync(command)).Expect(1).Errors);
            (await Tool.RunAsRootAsync("setcap", [onFile, program])).Expect(0);
            Outcome run = (await OnVethAsync(command)).Expect(0);
            JsonNode summary = JsonNode.Parse(run.Output)!;
            Assert.Matches(UserWithTheFour + @"\nCapBnd:\t0000008000007000", run.Errors);
            Assert.Equal("xdp 1000 0", $"{summary["backend"]} {summary["packets"]} {summary["lost"]}");
            Assert.Equal(["ALL"], daq.Words("cap_drop"));
            Assert.Equal(["no-new-privileges:false"], daq.Words("security_opt"));
        }
        finally
        {
            folder.Delete(recursive: true);
        }
    }
}
