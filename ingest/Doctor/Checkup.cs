using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography.X509Certificates;
using SciTS.Core;
using SciTS.Core.Checking;
using SciTS.Core.Servers;
using SciTS.Ingest.Http;

namespace SciTS.Ingest.Doctor;

/// <summary>
/// The store's part of <c>scits doctor</c>. It changes nothing, and works beside a running store too.
/// </summary>
/// <param name="engine">The embedded ClickHouse's address, while that runs.</param>
public sealed class Checkup(ServeSettings settings, ServerAddress? engine)
{
    private readonly bool isRunning = FolderLock.IsTaken(settings.SpoolFolder);

    public IEnumerable<Diagnosis> Settings() =>
        [Diagnosis.Trying(Access), Listening(), .. Diagnosis.OfSecrets(settings.SecretFiles)];

    public IEnumerable<Diagnosis> Disk() => DiskChecks.Of(settings);

    public IEnumerable<Diagnosis> Spool() => SpoolChecks.Of(settings, isRunning);

    public async Task<IEnumerable<Diagnosis>> ClickHouseAsync(CancellationToken cancel)
    {
        if (Servers.Count > 0)
        {
            return await ClickHouseChecks.OfAsync(settings, Servers, cancel);
        }

        if (isRunning)
        {
            return
            [
                Diagnosis.Problem(
                    "The store runs, but its embedded engine does not.",
                    $"Read the log of 'scits serve', and {settings.DataFolder}/clickhouse/server.log."
                ),
            ];
        }

        return
        [
            Diagnosis.Warning(
                "The embedded engine was not checked, because it runs only with the store.",
                "Run this again beside 'scits serve'."
            ),
        ];
    }

    public async Task<IEnumerable<Diagnosis>> ClockAsync(CancellationToken cancel) =>
        await ClockChecks.OfAsync(settings.OwnServers, cancel);

    public IEnumerable<Diagnosis> Certificates()
    {
        if (settings.Tls is var (certificate, key))
        {
            yield return Diagnosis.Trying(() =>
            {
                using X509Certificate2 own = WebServer.LoadCertificate(certificate, key).ServerCertificate!;
                return Diagnosis.OfCertificate(
                    certificate,
                    own.NotBefore,
                    own.NotAfter,
                    "Put a new one there, and restart 'scits serve'."
                );
            });
        }

        foreach (
            string file in settings
                .OwnServers.Select(server => server.Options.GetValueOrDefault(HttpClients.CertificateOption))
                .OfType<string>()
                .Distinct()
        )
        {
            yield return Diagnosis.Trying(() =>
            {
                X509Certificate2 last = HttpClients.TrustOnly(file).CustomTrustStore.MaxBy(one => one.NotAfter)!;
                return Diagnosis.OfCertificate(
                    file,
                    last.NotBefore,
                    last.NotAfter,
                    "Put the certificate there that signs ClickHouse's now."
                );
            });
        }
    }

    private IReadOnlyList<ServerAddress> Servers
    {
        get
        {
            if (settings.ClickHouse is null && engine is not null)
            {
                return [engine];
            }

            return settings.OwnServers;
        }
    }

    private Diagnosis Access()
    {
        _ = new Gate(settings);
        if (settings.ReadToken is null)
        {
            return Diagnosis.Ok("There are no tokens, and only this machine's users reach the store.");
        }

        if (settings.Tls is not null || IPAddress.IsLoopback(settings.Listen.Address))
        {
            return Diagnosis.Ok("Reading and writing each need their token.");
        }

        return Diagnosis.Warning(
            "The tokens cross the network as plain text.",
            "Set 'tls.certificate' and 'tls.key', unless a proxy in front has TLS."
        );
    }

    private Diagnosis Listening()
    {
        if (isRunning)
        {
            return Diagnosis.Ok($"A 'scits serve' is using {settings.DataFolder}.");
        }

        try
        {
            using var probe = new Socket(settings.Listen.AddressFamily, SocketType.Stream, ProtocolType.Tcp);
            probe.Bind(settings.Listen);
            return Diagnosis.Ok(
                $"No 'scits serve' is using {settings.DataFolder}, and {settings.Listen} is free for one."
            );
        }
        catch (SocketException error)
        {
            return Diagnosis.Problem(
                $"{settings.Listen} cannot be listened on: {error.Message}.",
                "Change 'listen', or stop the program there. If that is the store you mean, give its --data-dir."
            );
        }
    }
}
