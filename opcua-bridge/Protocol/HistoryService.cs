namespace SciTS.OpcUa.Protocol;

/// <summary>Raw values in [From, To).</summary>
/// <param name="WithBounds">Also asks for the last value before that.</param>
internal sealed record HistoryRange(long From, long To, uint ValuesInPage, bool WithBounds);

/// <param name="Continuation">Empty on the last page.</param>
internal sealed record HistoryPage(uint Status, ArraySegment<byte> Continuation, DataValue[] Values);

internal static class HistoryService
{
    private const uint ReadRawModifiedDetails = 649;
    private const uint HistoryData = 658;
    private const int SourceTimes = 0;

    /// <param name="nodes">Each with the continuation point of its last page, or an empty one.</param>
    public static Task<List<HistoryPage>> ReadHistoryAsync(
        this Session session,
        IReadOnlyList<(NodeId Node, ArraySegment<byte> Continuation)> nodes,
        HistoryRange range
    )
    {
        UaWriter details = new UaWriter()
            .Write(false)
            .Write(UaReader.TicksOf(range.From))
            .Write(UaReader.TicksOf(range.To))
            .Write(range.ValuesInPage)
            .Write(range.WithBounds);
        return session.Sizes.History.InPartsAsync(
            nodes,
            async part =>
            {
                Reply reply = await session.Connection.CallAsync(Service.HistoryRead, request =>
                    request
                        .Structure(ReadRawModifiedDetails, details)
                        .Write(SourceTimes)
                        .Write(false)
                        .Array(part, one => request.Node(one.Node).WholeValue().Bytes(one.Continuation))
                );
                return reply.Body.Array(body => new HistoryPage(
                    body.Number(),
                    body.Bytes(),
                    body.Structure(HistoryData, history => history.Array(data => data.DataValue())) ?? []
                ));
            },
            status => new HistoryPage(status, ArraySegment<byte>.Empty, [])
        );
    }
}
