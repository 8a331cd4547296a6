using SciTS.Core;

namespace SciTS.OpcUa.Protocol;

/// <summary>The numbers are OPC UA's.</summary>
internal enum NodeAttribute : uint
{
    NodeClass = 2,
    BrowseName = 3,
    Description = 5,
    Value = 13,
    DataType = 14,
    AccessLevel = 17,
    Historizing = 20,
    DataTypeDefinition = 23,
}

/// <summary>A connection with a session, and what the server says of itself.</summary>
internal sealed class Session(Connection connection, SessionTicket ticket, RequestSizes sizes, bool isResumed)
    : IDisposable
{
    /// <summary>The value of TimestampsToReturn that asks for the source's and the server's.</summary>
    public const int BothTimes = 2;

    private const uint NamespaceArray = 2255;
    private const uint StartTime = 2257;
    private const uint MaxNodesPerRead = 11705;
    private const uint MaxNodesPerBrowse = 11710;
    private const uint MaxMonitoredItemsPerCall = 11714;
    private const uint MaxNodesPerHistoryReadData = 12165;

    private static readonly TimeSpan QuickAnswer = TimeSpan.FromMilliseconds(250);

    public Connection Connection { get; } = connection;

    public SessionTicket Ticket { get; } = ticket;

    public RequestSizes Sizes { get; } = sizes;

    /// <summary>Whether it is the session of an earlier connection.</summary>
    public bool IsResumed { get; } = isResumed;

    public string[] Namespaces { get; private set; } = [];

    /// <summary>When the server was started, or 0 if it does not say.</summary>
    public long StartedAt { get; private set; }

    /// <summary>The server's clock minus ours, in nanoseconds.</summary>
    public long? Skew { get; private set; }

    public async Task ReadServerInfoAsync()
    {
        uint[] nodes =
        [
            StartTime,
            MaxNodesPerRead,
            MaxNodesPerBrowse,
            MaxMonitoredItemsPerCall,
            MaxNodesPerHistoryReadData,
        ];
        List<DataValue> values = await ReadAsync([.. nodes.Select(NodeId.Standard)], NodeAttribute.Value);
        StartedAt = values[0].Scalar(BuiltIn.DateTime)?.Time() ?? 0;
        uint LimitAt(int index) => values[index].Scalar(BuiltIn.UInt32)?.Number() ?? 0;
        Sizes.Values.LimitTo(LimitAt(1));
        Sizes.Browse.LimitTo(LimitAt(2));
        Sizes.Items.LimitTo(LimitAt(3));
        Sizes.History.LimitTo(LimitAt(4));

        Sizes.Attributes.LimitTo((uint)Sizes.Values.Max);
        await RefreshAsync();
    }

    /// <summary>Reads the namespaces and the clock again, which also keeps the session alive.</summary>
    public async Task RefreshAsync()
    {
        long askedAt = Timestamps.Now;
        try
        {
            using Reply reply = await SendReadAsync([NodeId.Standard(NamespaceArray)], NodeAttribute.Value);
            string[] namespaces = reply
                .Body.Array(body => body.DataValue())
                .FirstOrDefault()
                .Elements(BuiltIn.String, body => body.Text());
            if (namespaces.Length > 0 && !namespaces.SequenceEqual(Namespaces))
            {
                Namespaces = namespaces;
            }

            long roundTrip = reply.ReceivedAt - askedAt;
            if (reply.SentAt != 0 && (Skew is null || roundTrip < QuickAnswer.Nanoseconds()))
            {
                Skew = reply.SentAt - (askedAt + (roundTrip / 2));
            }
        }
        catch (ServiceException)
        {
            // A busy server has still answered, and is asked again soon.
        }
    }

    public Task<List<DataValue>> ReadAsync(IReadOnlyList<NodeId> nodes, NodeAttribute attribute) =>
        (attribute == NodeAttribute.Value ? Sizes.Values : Sizes.Attributes).InPartsAsync(
            nodes,
            async part => (await SendReadAsync(part, attribute)).Body.Array(body => body.DataValue()),
            DataValue.Failed
        );

    public void Dispose() => Connection.Dispose();

    private Task<Reply> SendReadAsync(NodeId[] nodes, NodeAttribute attribute) =>
        Connection.CallAsync(Service.Read, request =>
            request.Write(0.0).Write(BothTimes).Array(nodes, node => request.Node(node).Write(attribute).WholeValue())
        );
}
