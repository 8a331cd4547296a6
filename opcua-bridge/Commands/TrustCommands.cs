using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Security;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Commands;

/// <summary><c>scits opcua trust</c>. Each method returns what to tell the user.</summary>
public sealed class TrustCommands(string dataFolder)
{
    private readonly TrustList trusted = new(dataFolder);

    public string List() =>
        string.Join(
            '\n',
            trusted
                .All.Select(one => $"Trusted: {one.Certificate}")
                .DefaultIfEmpty($"No server is trusted yet, in {trusted.Folder}.")
                .Append(OurOwn())
        );

    /// <param name="confirm">Asks the user, where no fingerprint is given.</param>
    public async Task<string> AddAsync(
        ServerAccess access,
        string? fingerprint,
        Func<ServerCertificate, bool> confirm,
        CancellationToken cancel
    )
    {
        await NativeParts.EnsureAsync(cancel);
        List<ServerCertificate> shown = await new Explorer(access, dataFolder, report: _ => { }).CertificatesAsync(
            cancel
        );
        ServerCertificate chosen = shown.Find(certificate =>
            fingerprint is null ? trusted.Has(certificate) || confirm(certificate) : certificate.Matches(fingerprint)
        )
            ?? throw (shown, fingerprint) switch
            {
                ([], _) => new RunException(
                    $"{access.Url} shows no certificate.",
                    "Switch security on in the server, or say 'security: none'."
                ),
                (_, null) => new RunException(
                    $"Nothing was trusted. {access.Url} shows {string.Join(" and ", shown)}.",
                    "Compare it with the one that the server's own tool shows, and then run: "
                        + $"{trusted.CommandFor(access.Url, shown[0])}"
                ),
                _ => new RunException(
                    "Nothing was trusted, because the fingerprint differs. "
                        + $"{access.Url} shows {string.Join(" and ", shown)}.",
                    "Check the address and the fingerprint. If both are right, "
                        + "somebody else may be answering in the server's place."
                ),
            };
        trusted.Add(chosen);
        return $"Trusted: {chosen}\n{OurOwn()}";
    }

    public string Remove(string? fingerprint)
    {
        List<(string File, ServerCertificate Certificate)> matching =
        [
            .. trusted.All.Where(one => one.Certificate.Matches(fingerprint ?? "")),
        ];
        foreach ((string File, ServerCertificate Certificate) one in matching)
        {
            File.Delete(one.File);
        }

        if (matching is not [var first, ..])
        {
            throw new InputException(
                "No trusted certificate has that --fingerprint.",
                "'scits opcua trust' lists them."
            );
        }

        return $"No longer trusted, from the next connection on: {first.Certificate}";
    }

    private string OurOwn()
    {
        var identity = Identity.Keep(BridgeFolders.Certificates(dataFolder), "client");
        return $"Servers have to trust ours, {identity.CertificateFile}: "
            + $"{ServerCertificate.Read(identity.Keys.Certificate)}";
    }
}
