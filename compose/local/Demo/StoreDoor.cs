using System.Net;
using SciTS.Core;

namespace SciTS.Local.Demo;

/// <summary>How a program on this machine writes to the demo's store.</summary>
public sealed record StoreDoor(IPEndPoint Address, string TokenFile)
{
    /// <param name="writeToken">Null for a store without tokens.</param>
    public static StoreDoor To(IPEndPoint listening, string? writeToken, DemoFolder folder)
    {
        bool isEverywhere = listening.Address.Equals(IPAddress.Any) || listening.Address.Equals(IPAddress.IPv6Any);
        var door = new StoreDoor(
            isEverywhere ? new IPEndPoint(IPAddress.Loopback, listening.Port) : listening,
            folder["write.token"]
        );
        AtomicFile.Write(door.TokenFile, writeToken ?? "none-is-needed", secret: true);
        return door;
    }
}
