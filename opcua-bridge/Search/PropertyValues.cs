using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Search;

/// <summary>The values of some nodes' properties, read in as few requests as the server allows.</summary>
internal sealed class PropertyValues(AddressSpace space, Dictionary<NodeId, DataValue> values)
{
    /// <param name="owners">Nodes that have been opened.</param>
    public static async Task<PropertyValues> ReadAsync(
        Session session,
        AddressSpace space,
        List<NodeId> owners,
        string[] names
    )
    {
        List<NodeId> properties =
        [
            .. owners
                .SelectMany(owner => space[owner].References)
                .Where(child => child.IsProperty && names.Contains(child.Name))
                .Select(child => child.Node)
                .Distinct(),
        ];
        List<DataValue> values = await session.ReadAsync(properties, NodeAttribute.Value);
        return new PropertyValues(space, properties.Zip(values).ToDictionary());
    }

    /// <returns>An empty value if the node has no such property.</returns>
    public DataValue Of(NodeId owner, string name)
    {
        Reference? property = space[owner].References.Find(child => child.Name == name);
        return property is null ? default : values.GetValueOrDefault(property.Node);
    }
}
