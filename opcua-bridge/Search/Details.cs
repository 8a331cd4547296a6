using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.Search;

/// <summary>Reads what a server says of its variables. What it refuses to say is left out.</summary>
internal static class Details
{
    private const uint Range = 886;
    private const uint EUInformation = 889;
    private const byte HistoryReadBit = 4;

    private static readonly string[] Wanted = ["EngineeringUnits", "EURange", "EnumStrings", "EnumValues"];

    public static async Task<(List<FoundVariable>, DataTypes)> ReadAsync(Session session, AddressSpace space, List<FoundVariable> variables)
    {
        List<FoundVariable> described = new(variables.Count);
        List<NodeId> typeOfEach = new(variables.Count);
        HashSet<NodeId> used = [];

        // In parts, so that only the conclusions are kept of a large server's answers.
        foreach (FoundVariable[] part in variables.Chunk(10 * RequestSize.Largest))
        {
            List<NodeId> nodes = [.. part.Select(variable => variable.Node)];
            List<NodeId> types = (await session.ReadAsync(nodes, NodeAttribute.DataType)).ConvertAll(type =>
                type.Scalar(BuiltIn.NodeId)?.Node() ?? NodeId.Standard(0)
            );
            typeOfEach.AddRange(types);
            used.UnionWith(types);
            used.UnionWith(await HeldStructuresAsync(session, [.. nodes.Where((_, at) => DataTypes.IsAbstract(types[at]))]));
            described.AddRange(await DescribeAsync(session, space, part, nodes));
        }

        DataTypes known = await DataTypes.LearnAsync(session, used);
        FoundVariable WithStates(FoundVariable variable, int at) =>
            known.StatesOf(typeOfEach[at]) is { Length: > 0 } states
                ? variable with
                {
                    Properties = variable.Properties with { States = states },
                }
                : variable;

        FoundVariable WithMembers(FoundVariable variable, int at) =>
            AreMembers(space[variable.Node].References, variable, known.StructureOf(typeOfEach[at]), known.BuiltInOf(typeOfEach[at]))
                ? variable with
                {
                    HasMembers = true,
                }
                : variable;

        return ([.. described.Select(WithStates).Select(WithMembers)], known);
    }

    private static bool AreMembers(List<Reference> children, FoundVariable variable, Structure? structure, BuiltIn? type)
    {
        string own = variable.Path[(variable.Path.LastIndexOf('/') + 1)..];
        HashSet<string> names = [.. children.Where(child => child is { IsVariable: true, IsProperty: false }).Select(child => child.Name)];
        return names.Count > 0
            && (
                names.Overlaps(["0", "1", "[0]", "[1]", $"{own}[0]", $"{own}[1]"])
                || (structure is null ? type == BuiltIn.ExtensionObject : structure.Fields.All(field => names.Contains(field.Name)))
            );
    }

    private static async Task<IEnumerable<FoundVariable>> DescribeAsync(
        Session session,
        AddressSpace space,
        FoundVariable[] variables,
        List<NodeId> nodes
    )
    {
        await space.OpenAsync(nodes);
        List<DataValue> descriptions = await session.ReadAsync(nodes, NodeAttribute.Description);
        List<DataValue> access = await session.ReadAsync(nodes, NodeAttribute.AccessLevel);
        List<DataValue> historizing = await session.ReadAsync(nodes, NodeAttribute.Historizing);
        List<NodeId> properties =
        [
            .. nodes
                .SelectMany(node => space[node].References)
                .Where(child => child.IsProperty && Wanted.Contains(child.Name))
                .Select(child => child.Node)
                .Distinct(),
        ];
        Dictionary<NodeId, DataValue> values = properties.Zip(await session.ReadAsync(properties, NodeAttribute.Value)).ToDictionary();
        return variables.Select(
            (variable, at) =>
                variable with
                {
                    HasHistory =
                        (access[at].Scalar(BuiltIn.Byte)?.Byte() & HistoryReadBit) > 0 || historizing[at].Scalar(BuiltIn.Boolean)?.Flag() == true,
                    Properties = PropertiesOf(descriptions[at], name =>
                        space[variable.Node].References.Find(child => child.Name == name) is { } property
                            ? values.GetValueOrDefault(property.Node)
                            : default
                    ),
                }
        );
    }

    private static Properties PropertiesOf(DataValue description, Func<string, DataValue> property)
    {
        static string? OrNull(string? text) => string.IsNullOrWhiteSpace(text) ? null : text.Trim();

        UaReader? unit = property("EngineeringUnits").Structure(EUInformation);
        _ = (unit?.Bytes(), unit?.Number());
        UaReader? range = property("EURange").Structure(Range);
        (double? low, double? high) = (range?.Read<double>(), range?.Read<double>());

        // An unset range is 0 to 0.
        bool hasRange = low < high;
        var properties = new Properties(
            OrNull(unit?.LocalizedText()),
            OrNull(description.Scalar(BuiltIn.LocalizedText)?.LocalizedText()),
            hasRange && double.IsFinite(low!.Value) ? low : null,
            hasRange && double.IsFinite(high!.Value) ? high : null,
            OrNull(DataTypes.StatesIn(property("EnumStrings"))) ?? OrNull(DataTypes.StatesIn(property("EnumValues")))
        );
        return properties == Properties.None ? Properties.None : properties;
    }

    /// <summary>The types of the structures that variables with no fixed type hold now.</summary>
    private static async Task<IEnumerable<NodeId>> HeldStructuresAsync(Session session, List<NodeId> nodes)
    {
        IEnumerable<NodeId> encodings = (await session.ReadAsync(nodes, NodeAttribute.Value)).SelectMany(value =>
            value.Scalar(BuiltIn.ExtensionObject) is { } one
                ? [one.Node()]
                : value.Elements(BuiltIn.ExtensionObject, each => each.ExtensionObject().Encoding)
        );
        List<Browsed> types = await session.BrowseAsync([.. encodings.Distinct()], ReferenceKind.HasEncoding, upwards: true);
        return types.SelectMany(type => type.References).Select(type => type.Node);
    }
}
