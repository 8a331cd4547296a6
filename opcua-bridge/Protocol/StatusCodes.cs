using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.OpcUa.Protocol;

/// <summary>The OPC UA status codes that the bridge acts on.</summary>
internal static class StatusCodes
{
    public const uint GoodCompletesAsynchronously = 0x002E_0000;
    public const uint BadOutOfMemory = 0x8003_0000;
    public const uint BadResourceUnavailable = 0x8004_0000;
    public const uint BadDecodingError = 0x8007_0000;
    public const uint BadEncodingLimitsExceeded = 0x8008_0000;
    public const uint BadUnknownResponse = 0x8009_0000;
    public const uint BadTimeout = 0x800A_0000;
    public const uint BadServiceUnsupported = 0x800B_0000;
    public const uint BadShutdown = 0x800C_0000;
    public const uint BadServerNotConnected = 0x800D_0000;
    public const uint BadServerHalted = 0x800E_0000;
    public const uint BadTooManyOperations = 0x8010_0000;
    public const uint BadDataTypeIdUnknown = 0x8011_0000;
    public const uint BadCertificateInvalid = 0x8012_0000;
    public const uint BadCertificateIssuerRevoked = 0x801E_0000;
    public const uint BadUserAccessDenied = 0x801F_0000;
    public const uint BadIdentityTokenInvalid = 0x8020_0000;
    public const uint BadIdentityTokenRejected = 0x8021_0000;
    public const uint BadSecureChannelIdInvalid = 0x8022_0000;
    public const uint BadSessionIdInvalid = 0x8025_0000;
    public const uint BadSessionClosed = 0x8026_0000;
    public const uint BadSessionNotActivated = 0x8027_0000;
    public const uint BadSubscriptionIdInvalid = 0x8028_0000;
    public const uint BadNodeIdUnknown = 0x8034_0000;
    public const uint BadNotSupported = 0x803D_0000;
    public const uint BadNotImplemented = 0x8040_0000;
    public const uint BadNoContinuationPoints = 0x804B_0000;
    public const uint BadTooManySessions = 0x8056_0000;
    public const uint BadUserSignatureInvalid = 0x8057_0000;
    public const uint BadTooManyPublishRequests = 0x8078_0000;
    public const uint BadNoSubscription = 0x8079_0000;
    public const uint BadTcpMessageTooLarge = 0x8080_0000;
    public const uint BadSecureChannelClosed = 0x8086_0000;
    public const uint BadNotConnected = 0x808A_0000;
    public const uint BadNoData = 0x809B_0000;
    public const uint BadDataLost = 0x809D_0000;
    public const uint BadConnectionRejected = 0x80AC_0000;
    public const uint BadConnectionClosed = 0x80AE_0000;
    public const uint BadRequestTooLarge = 0x80B8_0000;
    public const uint BadResponseTooLarge = 0x80B9_0000;
    public const uint BadBoundNotFound = 0x80D7_0000;
    public const uint BadBoundNotSupported = 0x80D8_0000;
    public const uint BadTooManyMonitoredItems = 0x80DB_0000;

    private const uint OverflowBits = 0x480;

    public static bool IsBad(uint status) => status >= Status.Bad;

    /// <summary>Whether the server dropped values before this one from a full queue.</summary>
    public static bool IsAfterOverflow(uint status) => (status & OverflowBits) == OverflowBits;

    /// <summary>Whether a smaller request might do.</summary>
    public static bool IsAboutSize(uint status) =>
        status
            is BadTcpMessageTooLarge
                or BadRequestTooLarge
                or BadResponseTooLarge
                or BadEncodingLimitsExceeded
                or BadTimeout;

    /// <summary>Whether the session cannot be used any more, whatever was asked.</summary>
    public static bool EndsSession(uint status) =>
        status
            is BadShutdown
                or BadServerNotConnected
                or BadServerHalted
                or BadSecureChannelIdInvalid
                or BadSessionIdInvalid
                or BadSessionClosed
                or BadSessionNotActivated
                or BadSecureChannelClosed
                or BadNotConnected
                or BadConnectionClosed;

    public static string NameOf(uint status)
    {
        string? name = Marshal.PtrToStringUTF8(NativeClient.StatusName(status));
        if (name is not null && !name.Contains(' ', StringComparison.Ordinal))
        {
            return name;
        }

        return $"0x{status:X8}";
    }
}

/// <summary>The server refused one request. The connection goes on.</summary>
internal sealed class ServiceException(uint status) : Exception(StatusCodes.NameOf(status))
{
    public uint Status { get; } = status;
}

/// <summary>The connection could not be made, or has ended.</summary>
/// <param name="problem">Without the server's name, such as "the connection was closed".</param>
internal sealed class ConnectionException(uint status, string problem, string remedy = "") : Exception(problem)
{
    public uint Status { get; } = status;

    public string Remedy { get; } = remedy;

    /// <summary>For a connection that the bridge itself cannot or will not make.</summary>
    public static ConnectionException Refusal(string problem, string remedy) =>
        new(StatusCodes.BadConnectionRejected, problem, remedy);
}
