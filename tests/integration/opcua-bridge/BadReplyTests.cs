using System.Text;

namespace SciTS.IntegrationTests.OpcUa;

/// <summary>
/// Values whose lengths are false, which open62541 checks in full only since 1.4.19. The bridge runs under the
/// sanitizers.
/// </summary>
public sealed class BadReplyTests
{
    // The Variant of the simulator's Types/Array: three doubles. Each of the others takes its place, padded with zeros.
    private const string Array = "8B 03000000 000000000000F83F 000000000000F0FF 0000000000000840";

    private const string Range = "01007603";
    private const string EUInformation = "01007903";

    // One of the four encodings that the library must still know.
    private const string FindServersResponse = "0100A901";

    private const string Refused = "a reply that cannot be decoded";

    [Theory]
    [InlineData($"16 {Range} 01 FFFFFF7F", Refused)]
    [InlineData($"16 {EUInformation} 01 13000000 FFFFFF7F", "Array = undecoded")]
    [InlineData($"96 02000000 {Range} 01 FFFFFF7F", Refused)]
    [InlineData($"96 02000000 {FindServersResponse} 01 FFFFFF7F", "error: ")]
    [InlineData($"16 {FindServersResponse} 01 FFFFFF7F FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF", Refused)]
    [InlineData("8B FFFFFF7F", Refused)]
    [InlineData("C3 00000000 05000000 00000100 00000100 00000100 00000100 01000000", "Array = ()")]
    public async Task A_false_length_gives_no_value_and_touches_no_memory(string variant, string said)
    {
        using var folder = new TempFolder();
        await using Plc plc = await Plc.StartAsync(Plc.Plain);
        string original = BytesOf(Array);
        plc.Link.Rewrite = (original, BytesOf(variant).PadRight(original.Length, '\0'));

        using var browse = new CliProcess(
            folder,
            ["opcua", "browse", plc.Url, "Types", "--security", "none"],
            await Plc.SanitizersAsync()
        );
        Outcome outcome = await browse.EndAsync();

        Assert.InRange(outcome.Code, 0, 1);
        Assert.DoesNotMatch("Sanitizer|runtime error|   at ", outcome.Errors);
        Assert.DoesNotContain("1.5", outcome.Output);
        Assert.True($"{outcome}".Contains(said), $"{outcome}");
    }

    private static string BytesOf(string hex) => Encoding.Latin1.GetString(Convert.FromHexString(hex.Replace(" ", "")));
}
