using SciTS.Core;
using SciTS.OpcUa.Commands;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Recording;
using SciTS.OpcUa.Security;

namespace SciTS.Tests.OpcUa;

[Collection(nameof(Peers))]
public sealed class SecurityTests(Peers peers) : IDisposable
{
    private const string Password = "kält e";

    private readonly TempFolder folder = new();

    [Theory]
    [InlineData("simulator")]
    [InlineData("node-opcua")]
    public async Task Each_policy_and_mode_works_once_the_server_is_trusted(string server)
    {
        await using Plc? simulator = server == "simulator" ? await Plc.StartAsync(Plc.Plain) : null;
        Plc plc = simulator ?? await peers.NodeAsync();
        string refusal = await FailureAsync(plc, "security: sign-and-encrypt");
        Assert.Matches($"not trusted: .* scits opcua trust {plc.Url} --fingerprint [0-9a-f]{{64}} --data-dir '", refusal);
        await Assert.ThrowsAsync<RunException>(() => TrustAsync(plc, new string('0', 64)));
        await TrustAsync(plc, refusal.Split("--fingerprint ")[1][..64]);
        byte[] ours = File.ReadAllBytes(folder["opcua/certificates/client.der"]);

        Assert.Equal("sign-and-encrypt (Aes256_Sha256_RsaPss)", await SecurityAsync(plc, "security: SignAndEncrypt"));
        foreach ((string mode, string policy) in Endpoint.Policies.SelectMany(policy => new[] { ("sign", policy), ("sign-and-encrypt", policy) }))
        {
            Assert.Equal($"{mode} ({policy})", await SecurityAsync(plc, $"security: {mode}, policy: {policy}"));
        }

        Assert.Equal(ours, File.ReadAllBytes(folder["opcua/certificates/client.der"]));
        Assert.Equal(UnixFileMode.UserRead | UnixFileMode.UserWrite, File.GetUnixFileMode(folder["opcua/certificates/client.pem"]));
    }

    [Theory]
    [InlineData("simulator")]
    [InlineData("node-opcua")]
    public async Task Passwords_and_certificates_log_in(string server)
    {
        (string right, string wrong) = (folder.Write("right", $"{Password}\r\n"), folder.Write("wrong", "geheim"));
        Identity.Keep(folder.Path, "user");
        await using Plc? simulator =
            server == "simulator" ? await Plc.StartAsync(Plc.Plain with { Login = ("shift", right), UserCertificate = folder["user.pem"] }) : null;
        Plc plc = simulator ?? await peers.NodeAsync();
        await TrustAsync(plc, fingerprint: null);

        foreach (string security in new[] { "sign-and-encrypt", "none" })
        {
            Assert.StartsWith(security, await SecurityAsync(plc, $"security: {security}, user: shift, password_file: '{right}'"));
            Assert.StartsWith(
                security,
                await SecurityAsync(plc, $"security: {security}, user_certificate: '{folder["user.der"]}', user_key: '{folder["user.pem"]}'")
            );
        }

        string refusal = await FailureAsync(plc, $"security: sign, user: shift, password_file: '{wrong}'");
        Assert.Contains("refuses the login of 'shift'", refusal);
        Assert.DoesNotContain("geheim", refusal);
    }

    [Fact]
    public async Task What_the_server_does_not_offer_is_named_and_nothing_else_is_taken()
    {
        await using Plc plc = await Plc.StartAsync(Plc.Plain with { IsSecureOnly = true, Login = ("shift", folder.Write("password", Password)) });
        await TrustAsync(plc, fingerprint: null);

        Assert.Contains("does not offer none, but ", await FailureAsync(plc, "security: none"));
        Assert.Contains("takes no anonymous login, but password", await FailureAsync(plc, "security: sign"));
    }

    [Fact]
    public async Task An_encrypted_session_with_a_login_is_resumed_after_a_restart()
    {
        string keys = $"browse: [Load], security: sign-and-encrypt, timeout: 5s, user: shift, password_file: '{folder.Write("password", Password)}'";
        await using var recording = new Recording(peers.Store, await peers.NodeAsync(), keys);
        await recording.FindsAsync("not trusted");
        await new Trusting(recording.Folder.Path).AddAsync(new(recording.Plc.Url), null, _ => true, default);
        await recording.FlowsAsync();

        await recording.StopAsync();
        await CounterOracle.TicksPassAsync(3);
        recording.Start(keys);
        await recording.FlowsAsync();

        Assert.Equal(0, (await recording.Oracle.CheckAsync()).Missing);
        Assert.DoesNotContain(Password, recording.Log);
    }

    [Fact]
    public void The_library_cannot_send_a_service_that_changes_a_server()
    {
        // Write, HistoryUpdate, Call, AddNodes, AddReferences, DeleteNodes and DeleteReferences.
        uint[] changing = [673, 700, 712, 488, 494, 500, 506];

        Assert.All(changing, service => Assert.Equal(StatusCodes.BadServiceUnsupported, NativeClient.Send(0, service, [], 0, out _)));
    }

    public void Dispose() => folder.Dispose();

    private Task<string> TrustAsync(Plc plc, string? fingerprint) =>
        new Trusting(folder.Path).AddAsync(new(plc.Url), fingerprint, _ => true, default);

    private Task<ServerStatus> TryAsync(Plc plc, string keys) =>
        Trial.RunAsync(Recording.Read(Recording.Entry("plant", plc.Url, $"browse: [Load], timeout: 10s, {keys}"))[0], folder.Path, default);

    private async Task<string> SecurityAsync(Plc plc, string keys) =>
        await TryAsync(plc, keys) is var status && status.IsWell() ? status.Security! : string.Join('\n', status.Findings);

    private async Task<string> FailureAsync(Plc plc, string keys) =>
        $"{Assert.Single((await TryAsync(plc, keys)).Findings, finding => finding.IsFailure)}";
}
