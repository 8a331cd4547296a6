using System.Globalization;
using System.Net;
using Microsoft.AspNetCore.Http;

namespace SciTS.Server.Http;

/// <summary>
/// Finds the user at the other end of a connection within this machine, in the kernel's table of sockets.
/// </summary>
internal static class LocalPeers
{
    private const string RootUser = "0";
    private const string EstablishedState = "01";

    private static readonly string[] SocketTables = ["/proc/net/tcp", "/proc/net/tcp6"];

    /// <summary>Whether the client runs as our own user or as root, and so could read the data folder anyway.</summary>
    public static bool IsOwnUserOrRoot(ConnectionInfo connection)
    {
        if (connection is not { RemoteIpAddress: { } remote, LocalIpAddress: { } local })
        {
            return false;
        }

        var client = new IPEndPoint(remote, connection.RemotePort);
        var server = new IPEndPoint(local, connection.LocalPort);
        string? clientUser = OwnerOf(client, server);
        return clientUser is not null && (clientUser == RootUser || clientUser == OwnerOf(server, client));
    }

    private static string? OwnerOf(IPEndPoint from, IPEndPoint to)
    {
        foreach (string line in SocketTables.Where(File.Exists).SelectMany(File.ReadLines))
        {
            string[] fields = line.Split(' ', StringSplitOptions.RemoveEmptyEntries);
            if (
                fields is [_, var local, var remote, EstablishedState, _, _, _, var user, ..]
                && Matches(local, from)
                && Matches(remote, to)
            )
            {
                return user;
            }
        }

        return null;
    }

    // The kernel writes an address as 32-bit words in the machine's byte order, and an IPv4 peer of an IPv6 socket as a
    // mapped one.
    private static bool Matches(string addressAndPort, IPEndPoint endpoint)
    {
        string[] parts = addressAndPort.Split(':');
        IEnumerable<uint> words = parts[0]
            .Chunk(8)
            .Select(word => uint.Parse(word, NumberStyles.HexNumber, CultureInfo.InvariantCulture));
        var address = new IPAddress([.. words.SelectMany(BitConverter.GetBytes)]);
        return parts[1] == $"{endpoint.Port:X4}" && address.MapToIPv6().Equals(endpoint.Address.MapToIPv6());
    }
}
