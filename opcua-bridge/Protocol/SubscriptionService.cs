namespace SciTS.OpcUa.Protocol;

/// <param name="Deadband">In the variable's unit, or 0 for none.</param>
/// <param name="IsPercent">Whether the deadband is a share of the variable's range instead.</param>
internal sealed record ItemRequest(
    NodeId Node,
    uint Handle,
    TimeSpan Sampling,
    uint QueueSize,
    double Deadband = 0,
    bool IsPercent = false
);

/// <summary>What the server made of an <see cref="ItemRequest"/>.</summary>
internal sealed record ItemResult(uint Status, uint Id, TimeSpan Sampling, uint QueueSize);

/// <param name="KeepAlive">The longest time between two messages.</param>
internal sealed record SubscriptionTimes(TimeSpan Publishing, TimeSpan KeepAlive);

/// <summary>
/// A subscription's notification message. One with no notifications is a keep-alive, and has the number of the next.
/// </summary>
/// <param name="PublishedAt">By the server's clock, or 0.</param>
internal sealed record Message(
    uint Number,
    long PublishedAt,
    long ReceivedAt,
    (NodeId Encoding, ArraySegment<byte> Body)[] Notifications
)
{
    public const uint DataChanges = 811;
    public const uint StatusChange = 820;

    public static Message Read(Reply reply) =>
        new(reply.Body.Number(), reply.Body.Time(), reply.ReceivedAt, reply.Body.Array(body => body.ExtensionObject()));
}

internal static class SubscriptionService
{
    private const uint DataChangeFilter = 724;
    private const uint NotificationsInMessage = 10_000;
    private const int Reporting = 2;
    private const int OnStatusOrValue = 1;
    private const int AbsoluteDeadband = 1;
    private const int PercentDeadband = 2;

    private static readonly TimeSpan KeepAlive = TimeSpan.FromSeconds(2);

    /// <param name="lifetime">How long the server is to keep it with no client.</param>
    public static async Task<(uint Id, SubscriptionTimes Times)> SubscribeAsync(
        this Session session,
        TimeSpan publishing,
        TimeSpan lifetime
    )
    {
        using Reply reply = await session.Connection.CallAsync(Service.CreateSubscription, request =>
            WriteTimes(request, publishing, lifetime).Write(true).Write<byte>(0)
        );
        return (reply.Body.Number(), ReadTimes(reply.Body));
    }

    public static async Task<SubscriptionTimes> ModifyAsync(
        this Session session,
        uint subscription,
        TimeSpan publishing,
        TimeSpan lifetime
    )
    {
        using Reply reply = await session.Connection.CallAsync(Service.ModifySubscription, request =>
            WriteTimes(request.Write(subscription), publishing, lifetime).Write<byte>(0)
        );
        return ReadTimes(reply.Body);
    }

    /// <summary>
    /// Takes a subscription over from an earlier session, without the current values being sent again.
    /// </summary>
    /// <exception cref="ServiceException">The server does not hand it over.</exception>
    public static async Task TransferAsync(this Session session, uint subscription)
    {
        using Reply reply = await session.Connection.CallAsync(Service.TransferSubscriptions, request =>
            request.Numbers([subscription]).Write(false)
        );
        uint status = reply.Body.Length() == 1 ? reply.Body.Number() : StatusCodes.BadUnknownResponse;
        if (StatusCodes.IsBad(status))
        {
            throw new ServiceException(status);
        }
    }

    /// <summary>
    /// A refusal is ignored, because the subscription is gone already, or will be when its lifetime ends.
    /// </summary>
    public static Task UnsubscribeAsync(this Session session, uint subscription) =>
        new RequestSize().InPartsAsync(
            [subscription],
            part => session.StatusesAsync(Service.DeleteSubscriptions, request => request.Numbers(part)),
            status => status
        );

    public static Task<List<ItemResult>> MonitorAsync(
        this Session session,
        uint subscription,
        IReadOnlyList<ItemRequest> items
    ) =>
        session.Sizes.Items.InPartsAsync(
            items,
            async part =>
            {
                try
                {
                    using Reply reply = await session.Connection.CallAsync(Service.CreateMonitoredItems, request =>
                        request
                            .Write(subscription)
                            .Write(Session.BothTimes)
                            .Array(part, item => WriteItem(request, item))
                    );
                    return reply.Body.Array(ReadItem);
                }
                catch (ServiceException refusal)
                    when (refusal.Status is StatusCodes.BadTimeout or StatusCodes.BadResponseTooLarge)
                {
                    // They may exist. The next connection gives them new handles, or each value would come twice.
                    throw new ConnectionException(
                        refusal.Status,
                        $"the server did not confirm new monitored items ({refusal.Message})"
                    );
                }
            },
            status => new ItemResult(status, 0, TimeSpan.Zero, 0)
        );

    public static Task UnmonitorAsync(this Session session, uint subscription, IReadOnlyList<uint> items) =>
        session.Sizes.Items.InPartsAsync(
            items,
            part =>
                session.StatusesAsync(Service.DeleteMonitoredItems, request =>
                    request.Write(subscription).Numbers(part)
                ),
            status => status
        );

    /// <param name="stored">The messages that the server may now forget.</param>
    public static Task<Reply> PublishAsync(
        this Session session,
        IReadOnlyCollection<(uint Subscription, uint Number)> stored
    ) =>
        session.Connection.CallAsync(Service.Publish, request =>
            request.Array(stored, one => request.Write(one.Subscription).Write(one.Number))
        );

    public static Task<Reply> RepublishAsync(this Session session, uint subscription, uint number) =>
        session.Connection.CallAsync(Service.Republish, request => request.Write(subscription).Write(number));

    private static async Task<uint[]> StatusesAsync(this Session session, Service service, Action<UaWriter> write)
    {
        using Reply reply = await session.Connection.CallAsync(service, write);
        return reply.Body.Array(body => body.Number());
    }

    // It asks for a millisecond less, because open62541 1.4 corrupts its memory when it transfers items that are
    // sampled at this very interval.
    private static UaWriter WriteTimes(UaWriter request, TimeSpan publishing, TimeSpan lifetime)
    {
        uint keepAlive = (uint)Math.Ceiling(KeepAlive / publishing);
        return request
            .Write(publishing.TotalMilliseconds - 1)
            .Write(Math.Max((uint)(lifetime / publishing), 3 * keepAlive))
            .Write(keepAlive)
            .Write(NotificationsInMessage);
    }

    private static SubscriptionTimes ReadTimes(UaReader reply)
    {
        double publishing = reply.Read<double>();
        _ = reply.Number();
        return new SubscriptionTimes(Milliseconds(publishing), Milliseconds(publishing * reply.Number()));
    }

    private static void WriteItem(UaWriter request, ItemRequest item)
    {
        UaWriter? filter = null;
        if (item.Deadband > 0)
        {
            filter = new UaWriter()
                .Write(OnStatusOrValue)
                .Write(item.IsPercent ? PercentDeadband : AbsoluteDeadband)
                .Write(item.Deadband);
        }

        request.Node(item.Node).Write(NodeAttribute.Value).WholeValue().Write(Reporting);

        // A full queue drops its oldest value, and marks the one after it.
        request
            .Write(item.Handle)
            .Write(item.Sampling.TotalMilliseconds)
            .Structure(DataChangeFilter, filter)
            .Write(item.QueueSize)
            .Write(true);
    }

    private static ItemResult ReadItem(UaReader reply)
    {
        var result = new ItemResult(reply.Number(), reply.Number(), Milliseconds(reply.Read<double>()), reply.Number());
        reply.Skip(BuiltIn.ExtensionObject);
        return result;
    }

    private static TimeSpan Milliseconds(double revised) =>
        TimeSpan.FromMilliseconds(revised > 0 ? Math.Min(revised, int.MaxValue) : 0);
}
