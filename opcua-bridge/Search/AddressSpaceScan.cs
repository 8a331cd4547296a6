using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Search;

/// <summary>
/// Finds the variables that the settings choose. What cannot be found is noted, and stops nothing else.
/// </summary>
/// <param name="pinned">
/// For each node id in the settings that has been found before: the id with its namespace's URI, and the name that it
/// got.
/// </param>
/// <param name="maxLevels">How deep to go below each path that is browsed.</param>
internal sealed class AddressSpaceScan(
    Session session,
    IReadOnlyDictionary<string, (string Id, string Path)> pinned,
    int maxLevels = AddressSpaceScan.MaxDepth
)
{
    public const int MaxDepth = 64;
    public const int MaxNodes = 2_000_000;

    private readonly AddressSpace space = new(session);
    private readonly Dictionary<NodeId, FoundVariable> variables = [];
    private readonly HashSet<string> paths = [];
    private readonly HashSet<PathGlob> matched = [];
    private readonly List<Finding> findings = [];
    private readonly List<string> unopened = [];
    private readonly Dictionary<uint, List<string>> refusedFolders = [];
    private bool wasRefused;

    public async Task<ScanResult> FindAsync(IReadOnlyList<Selection> selections)
    {
        // Node ids go first, because they may give a name, and are the more exact choice.
        await AddNodesAsync([
            .. selections.SelectMany(selection => selection.Nodes.Select(node => (node, selection.Capture))),
        ]);
        foreach (Selection selection in selections)
        {
            List<BrowsedNode> roots = [];
            foreach (PathGlob path in selection.Browse)
            {
                roots.AddRange(await LocateAsync(path));
            }

            await AddBelowAsync(roots, selection);
        }

        NoteWhatWasMissed(selections);
        (List<FoundVariable> described, Values.DataTypes types) = await VariableAttributes.ReadAsync(
            session,
            space,
            [.. variables.Values]
        );
        described.RemoveAll(IsRecordedInParts);
        return new ScanResult(
            described,
            [.. findings.Distinct()],
            types,
            unopened,
            IsConclusive: !wasRefused && refusedFolders.Count + unopened.Count == 0
        );
    }

    // Siemens and Beckhoff show a structure or an array and also each of its members.
    private bool IsRecordedInParts(FoundVariable variable) =>
        variable is { HasMembers: true, ChosenAs: null }
        && space[variable.Node].References.Exists(child => !child.IsProperty && variables.ContainsKey(child.Node));

    private void Fail(string problem, string remedy) => findings.Add(new Finding(problem, remedy, IsFailure: true));

    private void Add(FoundVariable variable)
    {
        if (variables.ContainsKey(variable.Node))
        {
            return;
        }

        if (paths.Add(variable.Path))
        {
            variables[variable.Node] = variable;
        }
        else
        {
            Fail(
                $"{variable.Node.Format(session.Namespaces)} is not recorded, "
                    + $"because another variable has its name {Printable.Quote(variable.Path)}.",
                "Give one of them another 'name'."
            );
        }
    }

    private async Task AddNodesAsync(List<(NodeChoice Choice, Capture Capture)> chosen)
    {
        var located = chosen
            .Select(one => (one.Choice, one.Capture, Node: Locate(one.Choice.Id)))
            .Where(one => one.Node is not null)
            .ToList();
        List<DataValue> classes = await session.ReadAsync(
            [.. located.Select(one => one.Node!.Value)],
            NodeAttribute.NodeClass
        );
        List<FoundVariable> found = [];
        foreach (((NodeChoice choice, Capture capture, NodeId? node), DataValue kind) in located.Zip(classes))
        {
            if (kind.IsBad)
            {
                wasRefused |= kind.Status != StatusCodes.BadNodeIdUnknown;
                Fail(
                    $"The node {Printable.Quote(choice.Id)} cannot be read: {StatusCodes.NameOf(kind.Status)}.",
                    "Check it with 'scits opcua browse'. It is tried again."
                );
            }
            else if (kind.Scalar(BuiltIn.Int32)?.Number() != BrowseService.VariableClass)
            {
                Fail(
                    $"The node {Printable.Quote(choice.Id)} is not a variable.",
                    "To record the variables below it, give its path under 'browse'."
                );
            }
            else
            {
                found.Add(new FoundVariable(choice.Name ?? "", node!.Value, capture, choice.Id));
            }
        }

        List<NodeId> unnamed =
        [
            .. found.Where(variable => variable.Path.Length == 0).Select(variable => variable.Node),
        ];
        Dictionary<NodeId, string> names = unnamed.Count > 0 ? await space.PathsOfAsync(unnamed, MaxDepth) : [];
        foreach (FoundVariable variable in found)
        {
            if (variable.Path.Length > 0)
            {
                Add(variable);
                continue;
            }

            string path = names.GetValueOrDefault(variable.Node)
                ?? pinned.GetValueOrDefault(variable.ChosenAs!).Path
                ?? AddressSpace.Escape(variable.Node.Format(session.Namespaces));
            Add(variable with { Path = path });
        }
    }

    private NodeId? Locate(string id)
    {
        _ = NodeId.TryParse(id, out NodeId node, out string? uri);
        uri ??= FollowPinnedNamespace(id, node);

        int index = uri is null ? node.Namespace : Array.IndexOf(session.Namespaces, uri);
        if (index < 0)
        {
            Fail(
                $"The server does not have the namespace {Printable.Quote(uri!)} of {Printable.Quote(id)}.",
                "Write the id with nsu= and one that it has, "
                    + $"such as {Printable.Quote(Spelling.Nearest(uri!, session.Namespaces))}."
            );
            return null;
        }

        return node with
        {
            Namespace = (ushort)index,
        };
    }

    /// <summary>An id that is written with an index stays in the namespace in which it was first found.</summary>
    /// <returns>That namespace's URI, or null if the id has not been found before.</returns>
    private string? FollowPinnedNamespace(string id, NodeId node)
    {
        string? first = pinned.GetValueOrDefault(id).Id;
        if (first is null || !NodeId.TryParse(first, out _, out string? uri) || uri is null)
        {
            return null;
        }

        int index = Array.IndexOf(session.Namespaces, uri);
        if (index >= 0 && index != node.Namespace)
        {
            findings.Add(
                new Finding(
                    $"The namespace of {Printable.Quote(id)} now has the index {index}, and is followed there.",
                    $"Write it as {Printable.Quote(first)}.",
                    IsFailure: false
                )
            );
        }

        return uri;
    }

    private async Task<List<BrowsedNode>> LocateAsync(PathGlob path)
    {
        await space.OpenAsync([AddressSpace.Objects]);
        List<BrowsedNode> entries = [new(AddressSpace.Objects, "", IsVariable: false)];
        PathGlob[] steps = path.Steps;

        // Other tools show paths from Root or Objects.
        foreach (string top in (string[])["Root", "Objects"])
        {
            if (steps[0].Text == top && !space[AddressSpace.Objects].References.Exists(child => child.Name == top))
            {
                steps = [.. steps[1..].DefaultIfEmpty(new("*"))];
            }
        }

        foreach (PathGlob step in steps)
        {
            await space.OpenAsync(entries.Select(entry => entry.Node));
            List<BrowsedNode> all =
            [
                .. entries.SelectMany(entry => ChildrenOf(entry, withProperties: !step.HasWildcards)),
            ];

            // A wildcard leaves out Server and the standard's other objects, which hold diagnostics.
            entries = all.FindAll(child =>
                step.HasWildcards ? step.Covers(child.Name) && child.Node.Namespace != 0 : child.Name == step.Text
            );
            if (entries.Count == 0)
            {
                string nearest = Spelling.Nearest(step.Text, all.Select(child => child.Name));
                string suggestion = nearest.Length > 0 ? $"Did you mean {Printable.Quote(nearest)}? " : "";
                Fail(
                    $"The path {Printable.Quote(path.Text)} is not on the server: "
                        + $"there is no {Printable.Quote(step.Text)}.",
                    $"{suggestion}'scits opcua browse' shows what there is. It is tried again."
                );
                break;
            }
        }

        return entries;
    }

    // It goes level by level, so that a node with several paths gets its shortest, and a cycle ends where it closes.
    private async Task AddBelowAsync(List<BrowsedNode> level, Selection selection)
    {
        HashSet<NodeId> opened = [AddressSpace.Objects];
        PathGlob[] globs = [.. selection.Include, .. selection.Exclude];
        for (int depth = 1; level.Count > 0; depth++)
        {
            foreach (BrowsedNode entry in level)
            {
                matched.UnionWith(globs.Where(glob => !matched.Contains(glob) && glob.Covers(entry.Path)));
                if (entry.IsVariable && selection.Takes(entry.Path))
                {
                    Add(new FoundVariable(entry.Path, entry.Node, selection.Capture));
                }
            }

            level = level.FindAll(entry => !selection.Excludes(entry.Path) && opened.Add(entry.Node));
            if (depth >= maxLevels || space.Count + level.Count > MaxNodes)
            {
                unopened.AddRange(
                    level.Where(entry => !entry.IsVariable || depth < maxLevels).Select(entry => entry.Path)
                );
                return;
            }

            await space.OpenAsync(level.Select(entry => entry.Node));
            level = [.. level.SelectMany(entry => ChildrenOf(entry, withProperties: false))];
        }
    }

    /// <param name="withProperties">
    /// A variable's properties describe it, and are recorded only when they are named.
    /// </param>
    private IEnumerable<BrowsedNode> ChildrenOf(BrowsedNode parent, bool withProperties)
    {
        BrowseResult children = space[parent.Node];
        if (StatusCodes.IsBad(children.Status))
        {
            refusedFolders.TryAdd(children.Status, []);
            refusedFolders[children.Status].Add(AddressSpace.Join("Objects", parent.Path));
        }

        return children
            .References.Where(child => withProperties || !(parent.IsVariable && child.IsProperty))
            .Select(child => new BrowsedNode(child.Node, AddressSpace.Join(parent.Path, child.Name), child.IsVariable)
            {
                Name = child.Name,
            });
    }

    private void NoteWhatWasMissed(IReadOnlyList<Selection> selections)
    {
        foreach ((uint status, List<string> folders) in refusedFolders)
        {
            Fail(
                $"{Printable.List([.. folders.Distinct()])} cannot be browsed: {StatusCodes.NameOf(status)}.",
                "Check the user's rights, or exclude it. It is tried again."
            );
        }

        if (unopened.Count > 0 && maxLevels == MaxDepth)
        {
            Fail(
                $"Browsing stopped at {Printable.List(unopened)}: it goes {MaxDepth} levels deep, "
                    + $"through {MaxNodes} nodes.",
                "Choose fewer, with 'browse' or 'exclude'."
            );
        }

        IEnumerable<PathGlob> globs = selections.SelectMany(selection => selection.Include.Concat(selection.Exclude));
        foreach (PathGlob glob in globs.Where(glob => !matched.Contains(glob)))
        {
            findings.Add(
                new Finding(
                    $"The pattern {Printable.Quote(glob.Text)} matches nothing.",
                    "It is held against the whole path below Objects, such as Cryo/T1.",
                    IsFailure: false
                )
            );
        }

        if (variables.Count == 0 && !findings.Exists(finding => finding.IsFailure) && unopened.Count == 0)
        {
            Fail("The settings choose no variable of this server.", "'scits opcua browse' shows what there is.");
        }
    }

    private sealed record BrowsedNode(NodeId Node, string Path, bool IsVariable)
    {
        public string Name { get; init; } = "";
    }
}
