using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Cryptography.X509Certificates;
using SciTS.Core;
using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Services.Processes;

namespace SciTS.IntegrationTests.Benchmark;

[Collection(nameof(RealServers))]
public sealed class TlsTests(RealServers servers) : IDisposable
{
    private readonly Bench bench = new() { SkipsSettling = true };
    private readonly X509Certificate2 certificate = Certificates.New();

    public void Dispose()
    {
        bench.Dispose();
        certificate.Dispose();
    }

    // The real server sits behind a relay that ends the TLS, as it would behind a reverse proxy.
    [Theory]
    [InlineData("clickhouse")]
    [InlineData("influxdb")]
    public async Task Https_needs_a_trusted_certificate(string name)
    {
        ServerAddress real = (await servers.ForAsync(name)).Address;
        using var relay = new TcpListener(IPAddress.Loopback, 0);
        relay.Start();
        _ = Task.Run(async () =>
        {
            while (true)
            {
                _ = RelayAsync(await relay.AcceptTcpClientAsync(), real.Endpoint.Port);
            }
        });
        await AssertTrustIsNeededAsync($"{name}=https://{real.User}:{real.Password}@{relay.LocalEndpoint}?");
    }

    [Fact]
    public async Task Postgres_verifies_the_servers_certificate()
    {
        await using IManagedServer server = await RealServers.StartAsync("postgresql", bench.Folder["server"]);
        await OwnServerTests.ExecuteAsync(server.Address, "ALTER SYSTEM SET ssl = on");
        await server.StopAsync();
        foreach (
            (string file, string text) in new[]
            {
                ("server.crt", certificate.ExportCertificatePem()),
                ("server.key", certificate.GetECDsaPrivateKey()!.ExportPkcs8PrivateKeyPem()),
            }
        )
        {
            DurableFile.Write(bench.Folder[$"server/data/{file}"], text, secret: true);
            Unprivileged.Give(bench.Folder[$"server/data/{file}"]);
        }

        await server.StartAsync(default);
        await AssertTrustIsNeededAsync($"postgresql={server.Address.ToUrlWithPassword()}?sslmode=verify-full&");
    }

    private async Task AssertTrustIsNeededAsync(string target)
    {
        using X509Certificate2 strangers = Certificates.New();
        string Trusting(X509Certificate2 authority) =>
            $"{target}ca={Uri.EscapeDataString(bench.Folder.Write("ca.pem", authority.ExportCertificatePem()))}";

        Assert.Contains(
            "?ca=FILE",
            (
                await Assert.ThrowsAsync<InputException>(() => bench.RunAsync(Bench.Tiny, target.TrimEnd('?', '&')))
            ).Remedy
        );
        Assert.Contains(
            "?ca=FILE",
            (await Assert.ThrowsAsync<InputException>(() => bench.RunAsync(Bench.Tiny, Trusting(strangers)))).Remedy
        );
        (await bench.RunAsync(Bench.Tiny, Trusting(certificate))).AllVerified();
    }

    private async Task RelayAsync(TcpClient client, int port)
    {
        await using var secure = new SslStream(client.GetStream());
        await secure.AuthenticateAsServerAsync(certificate);
        using var server = new TcpClient("127.0.0.1", port);
        await Task.WhenAny(secure.CopyToAsync(server.GetStream()), server.GetStream().CopyToAsync(secure));
    }
}
