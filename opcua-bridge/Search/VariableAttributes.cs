using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.Search;

/// <summary>Reads what a server says of its variables. What it refuses to say is left out.</summary>
internal static class VariableAttributes
{
    private const uint Range = 886;
    private const uint EUInformation = 889;
    private const byte HistoryReadBit = 4;

    private static readonly string[] Wanted = ["EngineeringUnits", "EURange", "EnumStrings", "EnumValues"];

    public static async Task<(List<FoundVariable>, DataTypes)> ReadAsync(
        Session session,
        AddressSpace space,
        List<FoundVariable> variables
    )
    {
        await space.OpenAsync(variables.Select(variable => variable.Node));
        Dictionary<NodeId, Bounds> limits = await LimitAlarms.ReadAsync(session, space);
        var types = new DataTypes();
        List<FoundVariable> described = new(variables.Count);

        // They are read in parts, so that only the conclusions are kept of a large server's answers.
        foreach (FoundVariable[] part in variables.Chunk(10 * RequestSize.Largest))
        {
            List<FoundVariable> typed = await DescribeAsync(session, space, part);
            await types.LearnAsync(session, typed.Select(variable => variable.Type));
            List<NodeId> holders =
            [
                .. typed.Where(variable => types.MayBeStructure(variable.Type)).Select(variable => variable.Node),
            ];
            await types.LearnEncodingsAsync(session, await HeldEncodingsAsync(session, holders));
            described.AddRange(
                typed.Select(variable => Complete(variable, space, types, limits.GetValueOrDefault(variable.Node)))
            );
        }

        return (described, types);
    }

    private static FoundVariable Complete(FoundVariable variable, AddressSpace space, DataTypes types, Bounds limits)
    {
        string? states = OrNull(types.StatesOf(variable.Type)) ?? variable.Properties.States;
        Properties properties = variable.Properties with { States = states, Limits = limits };
        List<Reference> children = space[variable.Node].References;
        return variable with
        {
            // One object serves the many variables of which a server says nothing.
            Properties = properties == Properties.None ? Properties.None : properties,
            HasMembers = AreMembers(
                children,
                variable,
                types.StructureOf(variable.Type),
                types.BuiltInOf(variable.Type)
            ),
        };
    }

    private static bool AreMembers(
        List<Reference> children,
        FoundVariable variable,
        Structure? structure,
        BuiltIn? type
    )
    {
        string own = variable.Path[(variable.Path.LastIndexOf('/') + 1)..];
        HashSet<string> names =
        [
            .. children.Where(child => child is { IsVariable: true, IsProperty: false }).Select(child => child.Name),
        ];
        if (names.Count == 0)
        {
            return false;
        }

        bool hasElements = names.Overlaps(["0", "1", "[0]", "[1]", $"{own}[0]", $"{own}[1]"]);
        if (hasElements)
        {
            return true;
        }

        if (structure is null)
        {
            return type == BuiltIn.ExtensionObject;
        }

        return structure.Fields.All(field => names.Contains(field.Name));
    }

    private static async Task<List<FoundVariable>> DescribeAsync(
        Session session,
        AddressSpace space,
        FoundVariable[] variables
    )
    {
        List<NodeId> nodes = [.. variables.Select(variable => variable.Node)];
        List<DataValue> types = await session.ReadAsync(nodes, NodeAttribute.DataType);
        List<DataValue> descriptions = await session.ReadAsync(nodes, NodeAttribute.Description);
        List<DataValue> access = await session.ReadAsync(nodes, NodeAttribute.AccessLevel);
        List<DataValue> historizing = await session.ReadAsync(nodes, NodeAttribute.Historizing);
        PropertyValues properties = await PropertyValues.ReadAsync(session, space, nodes, Wanted);
        List<FoundVariable> described = [];
        foreach ((int at, FoundVariable variable) in variables.Index())
        {
            bool mayReadHistory = (access[at].Scalar(BuiltIn.Byte)?.Byte() & HistoryReadBit) > 0;
            described.Add(
                variable with
                {
                    Type = types[at].Scalar(BuiltIn.NodeId)?.Node() ?? NodeId.Standard(0),
                    HasHistory = mayReadHistory || historizing[at].Scalar(BuiltIn.Boolean)?.Flag() == true,
                    Properties = PropertiesOf(descriptions[at], name => properties.Of(variable.Node, name)),
                }
            );
        }

        return described;
    }

    private static Properties PropertiesOf(DataValue description, Func<string, DataValue> property) =>
        new(
            Unit: OrNull(property("EngineeringUnits").Structure(EUInformation, ReadUnit)),
            Description: OrNull(description.Scalar(BuiltIn.LocalizedText)?.LocalizedText()),
            Range: property("EURange").Structure(Range, ReadRange),
            Limits: default,
            States: OrNull(DataTypes.StatesIn(property("EnumStrings")))
                ?? OrNull(DataTypes.StatesIn(property("EnumValues")))
        );

    private static string ReadUnit(UaReader information)
    {
        information.Skip(BuiltIn.String);
        information.Skip(BuiltIn.Int32);
        return information.LocalizedText();
    }

    private static Bounds ReadRange(UaReader range) => Bounds.Of(range.Read<double>(), range.Read<double>());

    private static string? OrNull(string? text) => string.IsNullOrWhiteSpace(text) ? null : text.Trim();

    /// <summary>
    /// Gives the encodings of the structures that these variables hold now, which may be subtypes of the declared ones.
    /// </summary>
    private static async Task<List<NodeId>> HeldEncodingsAsync(Session session, List<NodeId> nodes)
    {
        static NodeId[] EncodingsIn(DataValue value)
        {
            if (value.Scalar(BuiltIn.ExtensionObject) is { } one)
            {
                return [one.Node()];
            }

            return value.Elements(BuiltIn.ExtensionObject, each => each.ExtensionObject().Encoding);
        }

        List<DataValue> values = await session.ReadAsync(nodes, NodeAttribute.Value);
        return [.. values.SelectMany(EncodingsIn).Distinct()];
    }
}
