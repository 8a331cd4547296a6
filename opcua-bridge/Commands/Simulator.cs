using System.Net;
using System.Net.Sockets;
using SciTS.Core;
using SciTS.Core.Files;
using SciTS.Core.Settings;
using SciTS.OpcUa.Security;

namespace SciTS.OpcUa.Commands;

/// <summary>The settings of <c>scits opcua simulate</c>. The server itself is a C program.</summary>
public sealed record Simulator
{
    public const string Program = "scits-opcua-simulator";

    private const int MaxWarmSpells = 16;

    /// <summary>The ways in which it can be told to fall short, as real servers do.</summary>
    public static IReadOnlyDictionary<string, string> KnownQuirks { get; } =
        new Dictionary<string, string>
        {
            ["hidden-limits"] = "takes fewer operations in a request than it says",
            ["no-republish"] = "keeps no message for Republish",
            ["no-transfer"] = "refuses TransferSubscriptions",
            ["short-queues"] = "queues 10 values a variable",
            ["no-queues"] = "queues 1",
        };

    public IPEndPoint Listen { get; init; } = new(IPAddress.Loopback, 4840);

    /// <summary>Where its certificate is kept.</summary>
    public string DataFolder { get; init; } = UserFolders.Data("simulator");

    /// <summary>How many counters it has beside the plant.</summary>
    public int Variables { get; init; }

    public TimeSpan Period { get; init; } = TimeSpan.FromSeconds(1);

    /// <summary>Zero for none.</summary>
    public TimeSpan History { get; init; } = TimeSpan.FromDays(1);

    public IReadOnlyList<long> WarmSpells { get; init; } = [];

    /// <summary>How many unused namespaces come before the plant's, whose index is 2 without them.</summary>
    public int ExtraNamespaces { get; init; }

    public bool IsSecureOnly { get; init; }

    public bool IsSmallPlc { get; init; }

    public (string User, string PasswordFile)? Login { get; init; }

    /// <summary>A file with the certificate that may log in.</summary>
    public string? UserCertificate { get; init; }

    public IReadOnlyList<string> Quirks { get; init; } = [];

    /// <summary>Makes its certificate if it has none, and takes a port if none is named.</summary>
    /// <returns>The arguments of <see cref="Program"/>.</returns>
    public List<string> Prepare()
    {
        if (WarmSpells.Count > MaxWarmSpells)
        {
            throw new InputException($"There are {WarmSpells.Count} warm spells.", $"Give at most {MaxWarmSpells}.");
        }

        var identity = Identity.Keep(DataFolder, "simulator");
        string key = Path.Combine(DataFolder, "simulator.pem");
        List<string> arguments =
        [
            $"url=opc.tcp://{FreeAddress()}",
            $"certificate={identity.CertificateFile}",
            $"key={key}",
            $"application-uri={identity.Uri}",
            $"counters={Variables}",
            $"period-ms={Period.WholeMilliseconds()}",
            $"history-ms={History.WholeMilliseconds()}",
            $"extra-namespaces={ExtraNamespaces}",
            .. WarmSpells.Select(start => $"warm-spell={Math.Max(0, start / Timestamps.NanosecondsPerSecond)}"),
        ];
        if (Login is var (user, passwordFile))
        {
            // The file is read here, because our error about it is clearer than the C program's.
            SettingsFile.Read(passwordFile);
            arguments.AddRange($"user={user}", $"password-file={passwordFile}");
        }

        if (UserCertificate is not null)
        {
            arguments.Add($"user-certificate={KeepAsDer(UserCertificate)}");
        }

        if (IsSecureOnly)
        {
            arguments.Add("secure-only");
        }

        if (IsSmallPlc)
        {
            arguments.Add("small-plc");
        }

        arguments.AddRange(Quirks);
        return arguments;
    }

    private string KeepAsDer(string certificateFile)
    {
        string copy = Path.Combine(DataFolder, "user.der");
        File.WriteAllBytes(
            copy,
            TrustList.TryRead(certificateFile)?.Encoded
                ?? throw new InputException($"{certificateFile} holds no certificate.", "Give a PEM or DER file.")
        );
        return copy;
    }

    // open62541 neither says why it cannot listen, nor which port it got.
    private EndPoint FreeAddress()
    {
        try
        {
            using var probe = new Socket(Listen.AddressFamily, SocketType.Stream, ProtocolType.Tcp);
            probe.Bind(Listen);
            return probe.LocalEndPoint!;
        }
        catch (SocketException error)
        {
            throw new RunException(
                $"The simulator cannot listen on {Listen}: {error.Message}.",
                "Choose another address with --listen."
            );
        }
    }
}
