using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Search;

/// <summary>
/// Reads the limits at which a server's own alarms (OPC UA Part 9) begin, for the variables that they watch.
/// </summary>
internal static class LimitAlarms
{
    private const int MaxSubtypeDepth = 10;

    // These are the limit and level alarms. The limits of a deviation or rate-of-change alarm are not values of the
    // variable.
    private static readonly uint[] AlarmsOnTheValue = [2955, 9341, 9482, 9906, 10060];

    private static readonly string[] Wanted = ["InputNode", "LowLimit", "LowLowLimit", "HighLimit", "HighHighLimit"];

    /// <returns>For each variable with alarms, the narrowest of their limits.</returns>
    public static async Task<Dictionary<NodeId, Bounds>> ReadAsync(Session session, AddressSpace space)
    {
        Dictionary<NodeId, NodeId> sourceOfAlarm = await FindConditionsAsync(session, [.. space.Nodes]);
        List<NodeId> alarms = await KeepAlarmsOnTheValueAsync(session, [.. sourceOfAlarm.Keys]);
        await space.OpenAsync(alarms);
        PropertyValues properties = await PropertyValues.ReadAsync(session, space, alarms, Wanted);

        Dictionary<NodeId, Bounds> limits = [];
        foreach (NodeId alarm in alarms)
        {
            double? Limit(string name)
            {
                double? limit = properties.Of(alarm, name).Scalar(BuiltIn.Double)?.Read<double>();
                return double.IsFinite(limit ?? double.NaN) ? limit : null;
            }

            NodeId input = properties.Of(alarm, "InputNode").Scalar(BuiltIn.NodeId)?.Node() ?? NodeId.Standard(0);
            NodeId watched = input == NodeId.Standard(0) ? sourceOfAlarm[alarm] : input;
            var own = Bounds.Of(
                Limit("LowLimit") ?? Limit("LowLowLimit"),
                Limit("HighLimit") ?? Limit("HighHighLimit")
            );
            limits[watched] = own.Within(limits.GetValueOrDefault(watched));
        }

        return limits;
    }

    /// <returns>The source of each condition.</returns>
    private static async Task<Dictionary<NodeId, NodeId>> FindConditionsAsync(Session session, List<NodeId> sources)
    {
        Dictionary<NodeId, NodeId> sourceOf = [];
        foreach (NodeId[] part in sources.Chunk(10 * RequestSize.Largest))
        {
            List<BrowseResult> results = await session.BrowseAsync(part, ReferenceKind.HasCondition);
            foreach ((NodeId source, BrowseResult found) in part.Zip(results))
            {
                foreach (Reference condition in found.References)
                {
                    sourceOf.TryAdd(condition.Node, source);
                }
            }
        }

        return sourceOf;
    }

    private static async Task<List<NodeId>> KeepAlarmsOnTheValueAsync(Session session, List<NodeId> conditions)
    {
        List<NodeId> types = (await session.BrowseAsync(conditions, ReferenceKind.HasTypeDefinition)).ConvertAll(
            FirstOf
        );

        // A maker's own type counts as the standard one that it derives from.
        for (int depth = 0; depth < MaxSubtypeDepth && types.Exists(type => type.Namespace != 0); depth++)
        {
            List<NodeId> own = [.. types.Where(type => type.Namespace != 0).Distinct()];
            List<BrowseResult> parents = await session.BrowseAsync(own, ReferenceKind.HasSubtype, upwards: true);
            Dictionary<NodeId, NodeId> supertypes = own.Zip(parents.Select(FirstOf)).ToDictionary();
            types = types.ConvertAll(type => supertypes.GetValueOrDefault(type, type));
        }

        return [.. conditions.Where((_, at) => AlarmsOnTheValue.Contains(types[at].StandardNumber))];
    }

    private static NodeId FirstOf(BrowseResult found) =>
        found.References is [var first, ..] ? first.Node : NodeId.Standard(0);
}
