using SciTS.OpcUa.Protocol;

namespace SciTS.IntegrationTests.OpcUa;

[Collection(nameof(Peers))]
public sealed class SecurityTests(Peers peers) : IDisposable
{
    private readonly Checker checker = new();

    [Fact]
    public async Task What_the_server_does_not_offer_is_named_and_nothing_else_is_taken()
    {
        await using Plc plc = await Plc.StartAsync(
            Plc.Plain with
            {
                IsSecureOnly = true,
                Login = ("shift", checker.PasswordFile),
            }
        );
        await checker.TrustAsync(plc);

        Assert.Contains("does not offer none, but ", await checker.FailureAsync(plc, "security: none"));
        Assert.Contains("takes no anonymous login, but password", await checker.FailureAsync(plc, "security: sign"));
    }

    [Fact]
    public async Task A_weakly_protected_login_goes_only_through_an_encrypted_channel()
    {
        Plc plc = await peers.SharedAsync(PeerKind.Asyncua);
        await checker.TrustAsync(plc);
        Task<string> TryAsync(string security, string login) =>
            checker.SecurityAsync(plc, $"security: {security}, {login}");

        try
        {
            // Basic256 encrypts as Basic256Sha256 does, but signs with SHA-1.
            await plc.OrderAsync("token-policy Basic256");
            Assert.StartsWith("sign-and-encrypt (", await TryAsync("sign-and-encrypt", checker.ByCertificate));
            Assert.StartsWith("sign (", await TryAsync("sign", checker.ByPassword));
            Assert.Contains("only with Basic256, which can be broken", await TryAsync("sign", checker.ByCertificate));

            await plc.OrderAsync("token-policy Basic128Rsa15");
            Assert.StartsWith("sign-and-encrypt (", await TryAsync("sign-and-encrypt", checker.ByPassword));
            Assert.Contains("only with Basic128Rsa15, which can be broken", await TryAsync("sign", checker.ByPassword));

            await plc.OrderAsync("token-policy None");
            Assert.StartsWith("sign-and-encrypt (", await TryAsync("sign-and-encrypt", checker.ByPassword));
            Assert.Contains("wants the password in plain text", await TryAsync("sign", checker.ByPassword));
            Assert.Equal("none", await TryAsync("none", $"plain_password: true, {checker.ByPassword}"));
        }
        finally
        {
            await plc.OrderAsync("token-policy Basic256Sha256");
        }
    }

    [Fact]
    public async Task A_session_that_the_trusted_key_has_not_signed_is_refused()
    {
        Plc plc = await peers.SharedAsync(PeerKind.Asyncua);
        await checker.TrustAsync(plc);
        try
        {
            await plc.OrderAsync("session-signature wrong");
            Assert.Contains("did not sign the session", await checker.FailureAsync(plc, "security: sign-and-encrypt"));
        }
        finally
        {
            await plc.OrderAsync("session-signature right");
        }
    }

    [Fact]
    public async Task Refused_logins_do_not_use_up_a_small_servers_sessions()
    {
        await using Plc plc = await Plc.StartAsync(
            Plc.Plain with
            {
                IsSmallPlc = true,
                Login = ("shift", checker.PasswordFile),
            }
        );
        await checker.TrustAsync(plc);
        string wrong = checker.Folder.Write("wrong", "geheim");

        for (int attempt = 0; attempt < 5; attempt++)
        {
            Assert.Contains(
                "refuses the login",
                await checker.FailureAsync(plc, $"user: shift, password_file: '{wrong}'")
            );
        }

        Assert.Equal("none", await checker.SecurityAsync(plc, checker.ByPassword));
    }

    [Fact]
    public void The_library_cannot_send_a_service_that_changes_a_server()
    {
        // Write, HistoryUpdate, Call, AddNodes, AddReferences, DeleteNodes and DeleteReferences.
        uint[] changing = [673, 700, 712, 488, 494, 500, 506];

        Assert.All(changing, service =>
            Assert.Equal(StatusCodes.BadServiceUnsupported, NativeClient.Send(0, service, [], 0, out _))
        );
    }

    public void Dispose() => checker.Dispose();
}
