using System.Globalization;
using System.Net;
using Microsoft.AspNetCore.Http;

namespace SciTS.Ingest.Http;

/// <summary>Who is at the other end of a connection within this machine, by the kernel's table of sockets.</summary>
internal static class LocalPeers
{
    private const string Root = "0";
    private const string Established = "01";

    /// <summary>Whether the client runs as our own user or as root, and so could read the data folder anyway.</summary>
    public static bool IsOwnUserOrRoot(ConnectionInfo connection)
    {
        if (connection is not { RemoteIpAddress: { } remote, LocalIpAddress: { } local })
        {
            return false;
        }

        var client = new IPEndPoint(remote, connection.RemotePort);
        var server = new IPEndPoint(local, connection.LocalPort);
        return OwnerOf(client, server) is { } user && (user == Root || user == OwnerOf(server, client));
    }

    private static string? OwnerOf(IPEndPoint from, IPEndPoint to)
    {
        string[] tables = ["/proc/net/tcp", "/proc/net/tcp6"];
        foreach (string line in tables.Where(File.Exists).SelectMany(File.ReadLines))
        {
            if (
                line.Split(' ', StringSplitOptions.RemoveEmptyEntries)
                    is [_, var own, var other, Established, _, _, _, var user, ..]
                && Is(own, from)
                && Is(other, to)
            )
            {
                return user;
            }
        }

        return null;
    }

    // The kernel writes an address as 32-bit words in the machine's byte order, and an IPv4 peer of an IPv6 socket as a
    // mapped one.
    private static bool Is(string written, IPEndPoint end)
    {
        string[] parts = written.Split(':');
        byte[] address =
        [
            .. parts[0]
                .Chunk(8)
                .SelectMany(word =>
                    BitConverter.GetBytes(uint.Parse(word, NumberStyles.HexNumber, CultureInfo.InvariantCulture))
                ),
        ];
        return parts[1] == $"{end.Port:X4}" && new IPAddress(address).MapToIPv6().Equals(end.Address.MapToIPv6());
    }
}
