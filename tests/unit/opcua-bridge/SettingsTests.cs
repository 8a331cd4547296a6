using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Settings;

namespace SciTS.UnitTests.OpcUa;

public sealed class SettingsTests
{
    private const string Least = "opcua:\n  - name: plant\n    endpoint: opc.tcp://plc.example\n    browse: [Cryo]\n";

    [Fact]
    public void By_default_it_encrypts_and_takes_every_change()
    {
        ServerSettings server = Assert.Single(Read(Least));

        Assert.Equal(
            ("opc.tcp://plc.example:4840", SecurityMode.SignAndEncrypt),
            (server.Access.Url, server.Access.Mode)
        );
        Assert.Equal(new Capture(), Assert.Single(server.Selections).Capture);
    }

    [Fact]
    public void A_group_inherits_what_it_does_not_say()
    {
        ServerSettings server = Read(
            Least
                + "    sampling: 1s\n    poll: 5s\n    groups:\n      - include: ['*/T?']\n        deadband: "
                + "0.5 %\n        poll: off\n"
        )[0];

        Assert.Equal(
            new Capture
            {
                Sampling = TimeSpan.FromSeconds(1),
                Deadband = 0.5,
                IsPercent = true,
            },
            server.Selections[0].Capture
        );
        Assert.Equal([true, false], new[] { "Cryo/T1", "Cryo/T10" }.Select(server.Selections[0].Takes));
    }

    [Theory]
    [InlineData("    password: geheim\n", "scits.yaml:5: 'opcua.password' must not stand in the settings")]
    [InlineData("    user: shift\n", "has no password")]
    [InlineData("    security: non\n", "'none'")]
    [InlineData("    security: none\n    policy: Basic256Sha256\n", "has no use with security none")]
    [InlineData("    policy: Basic128Rsa15\n", "cannot be 'Basic128Rsa15'")]
    [InlineData("    sampling: 100\n", "with its unit")]
    [InlineData("    deadband: 0,5\n", "A comma may mark")]
    [InlineData("    deadband: 120%\n", "cannot be '120%'")]
    [InlineData("    nodes: [Cryo/T1]\n", "A path goes under 'browse'")]
    [InlineData("    groups: [{ sampling: 1s }]\n", "chooses no variables")]
    [InlineData("    backfill: 1h\n    history: false\n", "needs the history")]
    [InlineData("    brwse: [HV]\n", "Did you mean 'browse'")]
    [InlineData("  - { name: plant, endpoint: other.example, browse: HV }\n", "second server with the name 'plant'")]
    [InlineData("  - { name: a/b, endpoint: other.example, browse: HV }\n", "It begins each sensor's name")]
    [InlineData("  - { name: b, endpoint: 'opc.tcp://shift:geheim@other.example', browse: HV }\n", "has a login in it")]
    [InlineData("  - { name: b, endpoint: other.example }\n", "chooses no variables of 'b'")]
    public void A_mistake_is_named_with_its_line_and_no_secret(string added, string expected)
    {
        InputException error = Assert.Throws<InputException>(() => Read(Least + added));

        Assert.Contains(expected, $"{error.Problem} {error.Remedy}");
        Assert.Matches(@"^scits.yaml:\d+: ", error.Problem);
        Assert.DoesNotContain("geheim", error.Problem);
    }

    private static IReadOnlyList<ServerSettings> Read(string text) =>
        ServerSettings.ReadAll(YamlSettings.Parse(text, "scits.yaml").Section("opcua")["opcua"]);
}
