using System.Net;
using System.Net.Sockets;
using System.Text.RegularExpressions;

namespace SciTS.Core.Settings;

/// <summary>Reads an address to listen on, written as HOST:PORT.</summary>
public static partial class ListenAddress
{
    private const string Remedy = "Write it as HOST:PORT, such as 127.0.0.1:8480, or 0.0.0.0:8480 for every interface.";

    public static IPEndPoint Read(Setting setting)
    {
        Match parts = HostAndPort().Match(setting.Text());
        if (!parts.Success || !ushort.TryParse(parts.Groups["port"].Value, out ushort port))
        {
            throw setting.Error($"cannot be '{setting.Text()}'.", Remedy);
        }

        string host = parts.Groups["host"].Value;
        if (IPAddress.TryParse(host, out IPAddress? address))
        {
            return new IPEndPoint(address, port);
        }

        try
        {
            // This order prefers IPv4.
            return new IPEndPoint(Dns.GetHostAddresses(host).MinBy(found => found.AddressFamily)!, port);
        }
        catch (Exception error) when (error is SocketException or ArgumentException)
        {
            throw setting.Error($"names the host '{host}', which is not known.", Remedy);
        }
    }

    [GeneratedRegex(
        @"^(\[(?<host>[0-9A-Fa-f:.]+)\]|(?<host>[^:/\s]+)):(?<port>[0-9]{1,5})$",
        RegexOptions.ExplicitCapture
    )]
    private static partial Regex HostAndPort();
}
