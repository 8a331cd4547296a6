using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography.X509Certificates;
using SciTS.Core.Checking;
using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Ingest.Spool;
using SciTS.OpcUa.Commands;
using SciTS.OpcUa.Settings;
using SciTS.Server.DataFlow;
using SciTS.Server.Http;
using SciTS.Server.Settings;
using SciTS.Store.Checks;

namespace SciTS.Server.Doctor;

/// <summary>The checks of <c>scits doctor</c>. They change nothing, and work beside a running server too.</summary>
/// <param name="engine">The embedded ClickHouse's address, while that runs.</param>
public sealed class Checkup(ServeSettings settings, IReadOnlyList<ServerSettings> opcUaServers, ServerAddress? engine)
{
    private readonly bool isRunning = FolderLock.IsTaken(settings.SpoolFolder);

    public async Task RunAsync(DoctorReport report, CancellationToken cancel)
    {
        await report.AddAsync("settings", Settings);
        await report.AddAsync("disk", () => DiskChecks.Run(settings.SpoolFolder, settings.SpoolBytes));
        await report.AddAsync("clock", () => ClockChecks.RunAsync(settings.OwnServers, cancel));
        await report.AddAsync("clickhouse", () => ClickHouseAsync(cancel));
        await report.AddAsync("spool", Spool);
        await report.AddAsync("certificates", () => Certificates().DefaultIfEmpty(Diagnosis.Ok("None is used.")));
    }

    internal IEnumerable<Diagnosis> Settings() =>
        [
            Diagnosis.Catching(Access),
            Listening(),
            .. Diagnosis.OfSecrets(settings.SecretFiles),
            .. BridgeChecks.Settings(opcUaServers),
        ];

    internal IEnumerable<Diagnosis> Spool()
    {
        if (!Directory.Exists(settings.SpoolFolder))
        {
            return [Diagnosis.Ok("There is none yet.")];
        }

        DataFolder.RefuseUnfinishedRestore(settings);
        return SpoolChecks.Run(settings.SpoolFolder, settings.SpoolBytes, settings.Shards, isRunning);
    }

    internal async Task<IEnumerable<Diagnosis>> ClickHouseAsync(CancellationToken cancel)
    {
        IReadOnlyList<ServerAddress> servers = settings.OwnServers;
        if (servers.Count == 0)
        {
            if (engine is null)
            {
                return [EngineIsNotRunning()];
            }

            servers = [engine];
        }

        Guid? WrittenDatabaseOf(int shard) => SpoolChecks.WrittenDatabaseOf(settings.SpoolFolder, shard);
        return await ClickHouseChecks.RunAsync(settings.Store, servers, WrittenDatabaseOf, cancel);
    }

    internal IEnumerable<Diagnosis> Certificates()
    {
        if (settings.Tls is var (certificate, key))
        {
            yield return Diagnosis.Catching(() => OwnCertificate(certificate, key));
        }

        IEnumerable<string?> trusted = settings.OwnServers.Select(server =>
            server.Options.GetValueOrDefault(HttpClients.CertificateOption)
        );
        foreach (string file in trusted.OfType<string>().Distinct())
        {
            yield return Diagnosis.Catching(() => TrustedCertificate(file));
        }

        foreach (Diagnosis finding in BridgeChecks.Certificates(opcUaServers, settings.DataFolder))
        {
            yield return finding;
        }
    }

    private static Diagnosis OwnCertificate(string certificate, string key)
    {
        using X509Certificate2 own = WebHostSetup.LoadCertificate(certificate, key).ServerCertificate!;
        return Diagnosis.OfCertificate(
            certificate,
            own.NotBefore,
            own.NotAfter,
            "Put a new one there, and restart 'scits serve'."
        );
    }

    private static Diagnosis TrustedCertificate(string file)
    {
        X509Certificate2 newest = HttpClients.TrustOnly(file).CustomTrustStore.MaxBy(one => one.NotAfter)!;
        return Diagnosis.OfCertificate(
            file,
            newest.NotBefore,
            newest.NotAfter,
            "Put the certificate there that signs ClickHouse's now."
        );
    }

    private Diagnosis EngineIsNotRunning()
    {
        if (isRunning)
        {
            return Diagnosis.Problem(
                "The store runs, but its embedded engine does not.",
                $"Read the log of 'scits serve', and {settings.EngineFolder}/server.log."
            );
        }

        return Diagnosis.Warning(
            "The embedded engine was not checked, because it runs only with the store.",
            "Run this again beside 'scits serve'."
        );
    }

    private Diagnosis Access()
    {
        AccessControl.Validate(settings);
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
