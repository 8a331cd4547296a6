using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Search;

/// <summary>The server's tree of nodes, as far as one search has seen it. No node is browsed twice.</summary>
internal sealed class AddressSpace(Session session)
{
    public static readonly NodeId Objects = NodeId.Standard(85);

    private readonly Dictionary<NodeId, Browsed> children = [];

    public int Count => children.Count;

    /// <summary>Those that have been opened.</summary>
    public IEnumerable<NodeId> Nodes => children.Keys;

    /// <summary>Of a node that has been opened: in order, and with names as they stand in a path.</summary>
    public Browsed this[NodeId node] => children[node];

    public async Task OpenAsync(IEnumerable<NodeId> nodes)
    {
        List<NodeId> closed = [.. nodes.Where(node => !children.ContainsKey(node)).Distinct()];
        foreach (
            (NodeId node, Browsed found) in closed.Zip(await session.BrowseAsync(closed, ReferenceKind.Hierarchical))
        )
        {
            children[node] = found.References.Count == 0 ? found : found with { References = Named(found.References) };
        }
    }

    /// <summary>Each node's shortest path below Objects. One that has none is left out.</summary>
    public async Task<Dictionary<NodeId, string>> PathsOfAsync(IReadOnlyList<NodeId> nodes, int mostLevels)
    {
        // Up to find the folders that lead to them, and then down those, so that they get the names that browsing
        // gives.
        HashSet<NodeId> above = [Objects, .. nodes];
        List<NodeId> level = [.. nodes];
        for (int depth = 0; depth < mostLevels && level.Count > 0; depth++)
        {
            List<Browsed> parents = await session.BrowseAsync(level, ReferenceKind.Hierarchical, upwards: true);
            level = [.. parents.SelectMany(parent => parent.References).Select(parent => parent.Node).Where(above.Add)];
        }

        Dictionary<NodeId, string> paths = new() { [Objects] = "" };
        for (level = [Objects]; level.Count > 0; )
        {
            await OpenAsync(level);
            level =
            [
                .. level.SelectMany(parent =>
                    this[parent]
                        .References.Where(child =>
                            above.Contains(child.Node) && paths.TryAdd(child.Node, Join(paths[parent], child.Name))
                        )
                        .Select(child => child.Node)
                ),
            ];
        }

        return paths;
    }

    public static string Join(string path, string name) => path.Length == 0 ? name : $"{path}/{name}";

    public static string Escape(string name) =>
        name.Replace(@"\", @"\\", StringComparison.Ordinal).Replace("/", @"\/", StringComparison.Ordinal);

    // Namesakes all get their node id, so that none takes over another's name when one goes.
    private List<Reference> Named(List<Reference> references) =>
        [
            .. references
                .DistinctBy(reference => reference.Node)
                .GroupBy(reference => reference.Name)
                .SelectMany(namesakes =>
                    namesakes.Select(one =>
                        one with
                        {
                            Name = Escape(
                                namesakes.Count() > 1 || one.Name.Length == 0
                                    ? $"{one.Name}({one.Node.Format(session.Namespaces)})"
                                    : one.Name
                            ),
                        }
                    )
                )
                .OrderBy(reference => reference.Name, StringComparer.Ordinal),
        ];
}
