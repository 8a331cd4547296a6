namespace SciTS.OpcUa.Protocol;

/// <summary>What another connection needs to take a session over. It is a secret.</summary>
/// <param name="ServerNonce">The server's last, which the next activation has to sign.</param>
internal sealed record SessionTicket(NodeId AuthenticationToken, byte[] ServerNonce)
{
    private const int ResponseHeaderLength = 24;

    /// <summary>Reads the first fields of a CreateSessionResponse, after its header.</summary>
    public static SessionTicket Read(UaReader response)
    {
        response.Skip(BuiltIn.NodeId);
        NodeId token = response.Node();
        response.Skip(BuiltIn.Double);
        return new SessionTicket(token, [.. response.Bytes()]);
    }

    public static SessionTicket Decode(byte[] encoded)
    {
        var response = new UaReader(encoded);
        response.ResponseHeader();
        return Read(response);
    }

    /// <summary>The journal keeps a ticket as the beginning of a CreateSessionResponse.</summary>
    public byte[] Encode()
    {
        UaWriter response = new UaWriter().Raw(new byte[ResponseHeaderLength]);
        response.NoNode().Node(AuthenticationToken).Write(0.0).Bytes(ServerNonce);
        return [.. response.Written];
    }
}
