namespace SciTS.OpcUa.Protocol;

/// <summary>The ids of the standard's reference types.</summary>
internal enum ReferenceKind : uint
{
    Hierarchical = 33,
    HasEncoding = 38,
    HasTypeDefinition = 40,
    HasSubtype = 45,
    HasProperty = 46,
    HasCondition = 9006,
}

/// <summary>The node at the other end of a reference.</summary>
/// <param name="Name">Its browse name, without the namespace.</param>
internal sealed record Reference(NodeId Node, string Name, bool IsVariable, bool IsProperty);

/// <param name="Status">If it is Bad, references may be missing.</param>
internal sealed record BrowseResult(uint Status, List<Reference> References);

internal static class BrowseService
{
    public const int VariableClass = 2;

    private const uint ObjectsAndVariables = 1 | VariableClass;
    private const uint AllClasses = 0;

    // This asks for the reference's type, the node's class and its browse name.
    private const uint ResultFields = 1 | 4 | 8;
    private const uint ReferencesInPage = 10_000;

    // This ends a server's continuation points that lead nowhere.
    private const int MaxPages = 100_000;

    /// <summary>
    /// Follows continuation points. A server has few of them, so a node that got none is asked for again, among fewer.
    /// </summary>
    public static async Task<List<BrowseResult>> BrowseAsync(
        this Session session,
        IReadOnlyList<NodeId> nodes,
        ReferenceKind kind,
        bool upwards = false
    )
    {
        async Task<BrowseResult[]> BrowsePartAsync(NodeId[] part)
        {
            Page[] pages = await session.PagesAsync(Service.Browse, request =>
                request
                    .NoNode()
                    .Write(0L)
                    .Write(0)
                    .Write(ReferencesInPage)
                    .Array(part, node => Describe(request, node, kind, upwards))
            );
            var results = new BrowseResult[pages.Length];
            foreach ((int at, Page page) in pages.Index())
            {
                results[at] = await session.FinishAsync(page);
            }

            if (part.Length < 2)
            {
                return results;
            }

            int[] again =
            [
                .. Enumerable
                    .Range(0, Math.Min(part.Length, pages.Length))
                    .Where(at => LacksContinuation(results[at], pages[at])),
            ];
            foreach (int[] fewer in again.Chunk(part.Length / 2))
            {
                BrowseResult[] repeated = await BrowsePartAsync([.. fewer.Select(at => part[at])]);
                foreach ((int at, BrowseResult result) in fewer.Zip(repeated))
                {
                    results[at] = result;
                }
            }

            return results;
        }

        return await session.Sizes.Browse.InPartsAsync(nodes, BrowsePartAsync, status => new BrowseResult(status, []));
    }

    // Some servers give a point out and drop it for the next node's.
    private static bool LacksContinuation(BrowseResult result, Page first) =>
        result.Status == StatusCodes.BadNoContinuationPoints
        || (StatusCodes.IsBad(result.Status) && first.Continuation.Count > 0);

    private static void Describe(UaWriter request, NodeId node, ReferenceKind kind, bool upwards)
    {
        uint classes = kind == ReferenceKind.Hierarchical ? ObjectsAndVariables : AllClasses;
        request
            .Node(node)
            .Write(upwards ? 1 : 0)
            .Node(NodeId.Standard((uint)kind))
            .Write(true)
            .Write(classes)
            .Write(ResultFields);
    }

    private static async Task<BrowseResult> FinishAsync(this Session session, Page page)
    {
        List<Reference> references = [.. page.References];
        for (int pages = 1; page.Continuation.Count > 0 && !StatusCodes.IsBad(page.Status); pages++)
        {
            ArraySegment<byte> point = page.Continuation;
            try
            {
                Page[] next = await session.PagesAsync(Service.BrowseNext, request =>
                    request.Write(false).Write(1).Bytes(point)
                );
                if (next.Length != 1 || pages >= MaxPages)
                {
                    return new BrowseResult(StatusCodes.BadUnknownResponse, references);
                }

                page = next[0];
            }
            catch (ServiceException refusal)
            {
                return new BrowseResult(refusal.Status, references);
            }

            references.AddRange(page.References);
        }

        return new BrowseResult(page.Status, references);
    }

    private static async Task<Page[]> PagesAsync(this Session session, Service service, Action<UaWriter> write)
    {
        UaReader reply = (await session.Connection.CallAsync(service, write)).Body;
        return reply.Array(_ => new Page(
            reply.Number(),
            reply.Bytes(),
            [.. reply.Array(_ => ReadReference(reply, session)).OfType<Reference>()]
        ));
    }

    /// <returns>Null for a node in another server.</returns>
    private static Reference? ReadReference(UaReader reply, Session session)
    {
        bool isProperty = reply.Node().StandardNumber == (uint)ReferenceKind.HasProperty;
        _ = reply.Flag();
        (NodeId node, string? uri, uint server) = reply.ExpandedNode();
        string name = reply.QualifiedName().Name;
        reply.Skip(BuiltIn.LocalizedText);
        bool isVariable = reply.Number() == VariableClass;
        reply.Skip(BuiltIn.ExpandedNodeId);
        int index = string.IsNullOrEmpty(uri) ? node.Namespace : Array.IndexOf(session.Namespaces, uri);
        if (server != 0 || index < 0)
        {
            return null;
        }

        return new Reference(node with { Namespace = (ushort)index }, name, isVariable, isProperty);
    }

    private sealed record Page(uint Status, ArraySegment<byte> Continuation, Reference[] References);
}
