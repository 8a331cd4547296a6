using System.Net;
using SciTS.Core.Files;

namespace SciTS.Demo;

/// <summary>How a program on this machine writes to the demo's store.</summary>
public sealed record StoreEndpoint(IPEndPoint Address, string TokenFile)
{
    /// <param name="writeToken">Null for a store without tokens.</param>
    public static StoreEndpoint To(IPEndPoint listening, string? writeToken, DemoFolder folder)
    {
        bool isEverywhere = listening.Address.Equals(IPAddress.Any) || listening.Address.Equals(IPAddress.IPv6Any);
        var endpoint = new StoreEndpoint(
            isEverywhere ? new IPEndPoint(IPAddress.Loopback, listening.Port) : listening,
            folder["write.token"]
        );
        DurableFile.Write(endpoint.TokenFile, writeToken ?? "none-is-needed", secret: true);
        return endpoint;
    }
}
