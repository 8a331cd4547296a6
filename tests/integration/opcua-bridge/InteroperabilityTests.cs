using System.Security.Cryptography.X509Certificates;
using SciTS.Core;
using SciTS.OpcUa.Commands;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Security;

namespace SciTS.IntegrationTests.OpcUa;

/// <summary>
/// One suite for every stack. Each server is reached through a port forwarder, and advertises another address.
/// </summary>
[Collection(nameof(Peers))]
public sealed class InteroperabilityTests(Peers peers) : IDisposable
{
    private readonly Checker checker = new();

    public static TheoryData<PeerKind> Servers => [.. Enum.GetValues<PeerKind>()];

    public static TheoryData<PeerKind> OtherStacks => [.. Enum.GetValues<PeerKind>().Except([PeerKind.Simulator])];

    [Theory]
    [MemberData(nameof(Servers))]
    public async Task Browsing_shows_the_variables_and_their_values(PeerKind server)
    {
        Plc plc = await peers.SharedAsync(server);

        List<string> tree = await checker.Explorer(plc).TreeAsync("Load", levels: null, default);

        Assert.Matches(@"^Load/\n  V000001 = \d+  \[nsu=.*\]\n  V000002 = \d+  \[nsu=.*\]$", string.Join('\n', tree));
    }

    [Theory]
    [MemberData(nameof(Servers))]
    public async Task Each_policy_and_mode_works_once_the_server_is_trusted(PeerKind server)
    {
        Plc plc = await peers.SharedAsync(server);
        Assert.Equal("none", await checker.SecurityAsync(plc, "security: none"));
        string refusal = await checker.FailureAsync(plc, "security: sign-and-encrypt");
        Assert.Matches(
            $"not trusted: .* scits opcua trust {plc.Url} --fingerprint [0-9a-f]{{64}} --data-dir '",
            refusal
        );
        await Assert.ThrowsAsync<RunException>(() => checker.TrustAsync(plc, new string('0', 64)));
        await checker.TrustAsync(plc, refusal.Split("--fingerprint ")[1][..64]);
        byte[] ours = File.ReadAllBytes(checker.Folder["opcua/certificates/client.der"]);

        Assert.Equal(
            "sign-and-encrypt (Aes256_Sha256_RsaPss)",
            await checker.SecurityAsync(plc, "security: SignAndEncrypt")
        );
        foreach (string policy in Endpoint.Policies)
        {
            Assert.Equal($"sign ({policy})", await checker.SecurityAsync(plc, $"security: sign, policy: {policy}"));
            Assert.Equal(
                $"sign-and-encrypt ({policy})",
                await checker.SecurityAsync(plc, $"security: sign-and-encrypt, policy: {policy}")
            );
        }

        Assert.Equal(ours, File.ReadAllBytes(checker.Folder["opcua/certificates/client.der"]));
        Assert.Equal(
            UnixFileMode.UserRead | UnixFileMode.UserWrite,
            File.GetUnixFileMode(checker.Folder["opcua/certificates/client.pem"])
        );
    }

    [Theory]
    [MemberData(nameof(Servers))]
    public async Task Passwords_and_certificates_log_in(PeerKind server)
    {
        Simulator withLogins = Plc.Plain with
        {
            Login = ("shift", checker.PasswordFile),
            UserCertificate = checker.UserCertificate,
        };
        await using Plc? simulator = server == PeerKind.Simulator ? await Plc.StartAsync(withLogins) : null;
        Plc plc = simulator ?? await peers.SharedAsync(server);
        await checker.TrustAsync(plc);

        foreach (string security in Endpoint.Modes.Keys)
        {
            Assert.StartsWith(
                security,
                await checker.SecurityAsync(plc, $"security: {security}, {checker.ByPassword}")
            );
            Assert.StartsWith(
                security,
                await checker.SecurityAsync(plc, $"security: {security}, {checker.ByCertificate}")
            );
        }

        string wrong = checker.Folder.Write("wrong", "geheim");
        string refusal = await checker.FailureAsync(plc, $"security: sign, user: shift, password_file: '{wrong}'");
        Assert.Contains("refuses the login of 'shift'", refusal);
        Assert.DoesNotContain("geheim", refusal);
    }

    [Theory]
    [MemberData(nameof(OtherStacks))]
    public async Task The_fields_of_structures_are_sensors_and_the_catalog_tells_range_from_limits(PeerKind server)
    {
        await using var recording = new BridgeRun(peers.Store, await peers.SharedAsync(server), "browse: [Plant]");
        await recording.SettlesAsync();

        string[] motor = ["Label left", "Phases[0] 7", "Phases[1] 8", "Speed 1.5"];
        string[] expected =
        [
            "Level 4.2",
            .. motor.Select(field => $"Misdefined.{field}"),
            .. motor.Select(field => $"Motor.{field}"),
            "Span.High 1",
            "Span.Low -1",
        ];
        Assert.Equal(expected.Select(sample => $"Plant/{sample} 00"), await recording.SamplesAsync("Plant"));
        Assert.Equal(
            "K 3 5 1 300",
            await recording.CatalogAsync("Plant/Level", "unit, min, max, tags['range_min'], tags['range_max']")
        );
    }

    [Theory]
    [MemberData(nameof(Servers))]
    public async Task An_encrypted_session_is_resumed_after_our_restart_and_made_anew_after_the_servers(PeerKind server)
    {
        Simulator withLogin = Plc.Plain with { Login = ("shift", checker.PasswordFile) };
        await using Plc? simulator = server == PeerKind.Simulator ? await Plc.StartAsync(withLogin) : null;
        Plc plc = simulator ?? await peers.SharedAsync(server);
        string keys = $"browse: [Load], security: sign-and-encrypt, timeout: 5s, {checker.ByPassword}";
        await using var recording = new BridgeRun(peers.Store, plc, keys);
        await recording.FindsAsync("not trusted");
        await new TrustCommands(recording.Folder.Path).AddAsync(new(plc.Url), null, _ => true, default);
        await recording.FlowsAsync();

        await recording.StopAsync();
        await CounterOracle.TicksPassAsync(3);
        recording.Start(keys);
        await recording.FlowsAsync();
        Assert.Equal(0, (await recording.Oracle.CheckAsync()).Missing);

        plc.Kill();
        await CounterOracle.TicksPassAsync(3);
        await plc.RestartAsync();
        await recording.FlowsAsync();
        await recording.Oracle.AssertMarkedAsync("the server restarted");
        Assert.DoesNotContain(Checker.Password, recording.Log);
    }

    [Theory]
    [MemberData(nameof(Servers))]
    public async Task What_a_full_queue_has_dropped_is_a_gap(PeerKind server)
    {
        await using var recording = new BridgeRun(
            peers.Store,
            await peers.SharedAsync(server),
            "browse: [Load], queue_size: 10"
        );
        await recording.FlowsAsync();

        await recording.StopAsync();
        await CounterOracle.TicksPassAsync(20);
        recording.Start("browse: [Load], queue_size: 10");
        await recording.FlowsAsync();

        // A server may also keep whole messages back, and then loses nothing.
        CounterOracle.Verdict verdict = await recording.Oracle.CheckAsync();
        Assert.True(
            verdict.Missing == 0 || verdict.Causes.Contains("overflowed", StringComparison.Ordinal),
            $"{verdict}"
        );
        Assert.True(server != PeerKind.Asyncua || verdict.Missing > 0);
    }

    [Fact]
    public async Task A_certificate_that_comes_with_its_issuers_is_trusted_by_its_leaf()
    {
        Plc plc = await peers.SharedAsync(PeerKind.OpcFoundation);
        using X509Certificate2 leaf = X509CertificateLoader.LoadPkcs12FromFile(
            Path.Combine(plc.Folder, "own.pfx"),
            null
        );
        byte[] issuer = File.ReadAllBytes(Path.Combine(plc.Folder, "issuers/certs/issuer.der"));
        Endpoint[] offered = await EventLoop.RunAsync(() =>
            Endpoint.DiscoverAsync(plc.Url, TimeSpan.FromSeconds(10), default)
        );
        Assert.Equal(
            [.. leaf.RawData, .. issuer],
            offered.First(endpoint => endpoint.Mode == SecurityMode.Sign).Certificate
        );

        new TrustList(checker.Folder.Path).Add(ServerCertificate.Read(issuer));
        Assert.Contains("is not trusted: CN=Peer", await checker.FailureAsync(plc, "security: sign-and-encrypt"));

        await checker.TrustAsync(plc, leaf.Thumbprint);
        Assert.StartsWith("sign-and-encrypt", await checker.SecurityAsync(plc, "security: sign-and-encrypt"));
    }

    public void Dispose() => checker.Dispose();
}
