using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Search;

/// <summary>The server's tree of nodes, as far as one search has seen it. No node is browsed twice.</summary>
internal sealed class AddressSpace(Session session)
{
    public static readonly NodeId Objects = NodeId.Standard(85);

    private readonly Dictionary<NodeId, BrowseResult> children = [];

    public int Count => children.Count;

    /// <summary>The nodes that have been browsed.</summary>
    public IEnumerable<NodeId> Nodes => children.Keys;

    /// <summary>
    /// The children of a node that has been browsed, in order, and with their names as they stand in a path.
    /// </summary>
    public BrowseResult this[NodeId node] => children[node];

    public async Task OpenAsync(IEnumerable<NodeId> nodes)
    {
        List<NodeId> closed = [.. nodes.Where(node => !children.ContainsKey(node)).Distinct()];
        List<BrowseResult> results = await session.BrowseAsync(closed, ReferenceKind.Hierarchical);
        foreach ((NodeId node, BrowseResult found) in closed.Zip(results))
        {
            children[node] = found.References.Count == 0 ? found : found with { References = Named(found.References) };
        }
    }

    /// <summary>Each node's shortest path below Objects. One that has none is left out.</summary>
    public async Task<Dictionary<NodeId, string>> PathsOfAsync(IReadOnlyList<NodeId> nodes, int maxLevels)
    {
        // It browses up to find the folders that lead to them, and then down those, so that they get the names that
        // browsing gives.
        HashSet<NodeId> above = [Objects, .. nodes];
        List<NodeId> level = [.. nodes];
        for (int depth = 0; depth < maxLevels && level.Count > 0; depth++)
        {
            List<BrowseResult> parents = await session.BrowseAsync(level, ReferenceKind.Hierarchical, upwards: true);
            level = [.. parents.SelectMany(parent => parent.References).Select(parent => parent.Node).Where(above.Add)];
        }

        Dictionary<NodeId, string> paths = new() { [Objects] = "" };
        level = [Objects];
        while (level.Count > 0)
        {
            await OpenAsync(level);
            List<NodeId> below = [];
            foreach (NodeId parent in level)
            {
                foreach (Reference child in this[parent].References.Where(child => above.Contains(child.Node)))
                {
                    if (paths.TryAdd(child.Node, Join(paths[parent], child.Name)))
                    {
                        below.Add(child.Node);
                    }
                }
            }

            level = below;
        }

        return paths;
    }

    public static string Join(string path, string name) => path.Length == 0 ? name : $"{path}/{name}";

    public static string Escape(string name) =>
        name.Replace(@"\", @"\\", StringComparison.Ordinal).Replace("/", @"\/", StringComparison.Ordinal);

    // Namesakes all get their node id, so that none takes over another's name when one goes.
    private List<Reference> Named(List<Reference> references)
    {
        List<Reference> named = [];
        foreach (
            IGrouping<string, Reference> namesakes in references
                .DistinctBy(reference => reference.Node)
                .GroupBy(reference => reference.Name)
        )
        {
            bool needsId = namesakes.Count() > 1 || namesakes.Key.Length == 0;
            foreach (Reference reference in namesakes)
            {
                string id = needsId ? $"({reference.Node.Format(session.Namespaces)})" : "";
                named.Add(reference with { Name = Escape(reference.Name + id) });
            }
        }

        return [.. named.OrderBy(reference => reference.Name, StringComparer.Ordinal)];
    }
}
