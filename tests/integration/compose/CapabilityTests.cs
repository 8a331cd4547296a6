using System.Text.Json.Nodes;
using System.Text.RegularExpressions;

namespace SciTS.IntegrationTests.Compose;

/// <summary>The agent with the user, the file capabilities and the bounding set of its container.</summary>
public sealed class CapabilityTests
{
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
            File.Copy(await AgentOnVeth.AgentAsync(), program);
            string[] command =
            [
                .. "setpriv --reuid 10001 --regid 10001 --clear-groups --inh-caps -all --bounding-set".Split(' '),
                $"-all,+{string.Join(",+", daq.Words("cap_add"))}".ToLowerInvariant(),
                program,
                .. "receive --interface daq0 --ports 5000 --sequence offset=0,width=8,order=le".Split(' '),
            ];

            Assert.Contains("CAP_", (await AgentOnVeth.OnVethAsync(command)).Expect(1).Errors);
            (await Tool.RunAsRootAsync("setcap", [onFile, program])).Expect(0);
            Outcome run = (await AgentOnVeth.OnVethAsync(command)).Expect(0);
            JsonNode summary = JsonNode.Parse(run.Output)!;
            Assert.Matches(AgentOnVeth.UserWithTheFour + @"\nCapBnd:\t0000008000007000", run.Errors);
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
