using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Values;

/// <summary>The numbers are OPC UA's.</summary>
internal enum StructureKind
{
    Plain,
    OptionalFields,
    Union,
    SubtypedFields,
    SubtypedUnion,
}

/// <param name="Rank">Its number of dimensions; less than 1 for a scalar.</param>
/// <param name="IsOptional">In the two subtyped kinds, it says instead that the field names its own type.</param>
internal sealed record Field(string Name, NodeId Type, int Rank, bool IsOptional);

internal sealed record Structure(NodeId Encoding, StructureKind Kind, Field[] Fields);

/// <summary>A server's own data types, as far as its variables use them.</summary>
internal sealed class DataTypes
{
    private const uint Enumeration = 29;
    private const uint StructureDefinition = 122;
    private const uint EnumDefinition = 123;
    private const uint EnumValueType = 8251;

    private readonly Dictionary<NodeId, NodeId> supertypes = [];
    private readonly Dictionary<NodeId, Structure> structures = [];
    private readonly Dictionary<NodeId, Structure> byEncoding = [];
    private readonly Dictionary<NodeId, string> states = [];

    /// <summary>Whether a value of this type has to say what it is.</summary>
    public static bool IsAbstract(NodeId type) => type.StandardNumber is (uint)BuiltIn.ExtensionObject or (uint)BuiltIn.Variant;

    /// <summary>Reads the property EnumStrings or EnumValues, as in "0=Off, 1=On". Empty for anything else.</summary>
    public static string StatesIn(DataValue property) =>
        Listed(
            property.Type == BuiltIn.LocalizedText
                ? property.Elements(BuiltIn.LocalizedText, value => value.LocalizedText()).Select((name, at) => ((long)at, name))
                : property
                    .Elements(BuiltIn.ExtensionObject, value => value.Structure(EnumValueType))
                    .OfType<UaReader>()
                    .Select(state => (state.Read<long>(), state.LocalizedText()))
        );

    /// <summary>Also learns the types of their fields, and their supertypes.</summary>
    public static async Task<DataTypes> LearnAsync(Session session, IEnumerable<NodeId> used)
    {
        var types = new DataTypes();
        HashSet<NodeId> asked = [];
        List<NodeId> next = [.. used];
        for (
            int depth = 0;
            depth < UaReader.MostNesting && next.FindAll(type => !IsBasic(type) && asked.Add(type)) is { Count: > 0 } unknown;
            depth++
        )
        {
            next = [];
            List<DataValue> definitions = await session.ReadAsync(unknown, NodeAttribute.DataTypeDefinition);
            List<Browsed> parents = await session.BrowseAsync(unknown, ReferenceKind.HasSubtype, upwards: true);
            foreach ((NodeId type, DataValue definition, Browsed parent) in unknown.Zip(definitions, parents))
            {
                next.AddRange(types.Add(type, definition, parent));
            }
        }

        await types.ReadOlderStatesAsync(
            session,
            [.. asked.Where(type => types.RootOf(type).StandardNumber == Enumeration && !types.states.ContainsKey(type))]
        );
        return types;
    }

    public Structure? StructureOf(NodeId type) => structures.GetValueOrDefault(type);

    public Structure? WithEncoding(NodeId encoding) => byEncoding.GetValueOrDefault(encoding);

    public string StatesOf(NodeId type) => states.GetValueOrDefault(type, "");

    /// <summary>How a value of the type is encoded. Null if that is not known.</summary>
    public BuiltIn? BuiltInOf(NodeId type) =>
        RootOf(type).StandardNumber switch
        {
            0 or > Enumeration => null,
            Enumeration => BuiltIn.Int32,

            // Number, Integer and UInteger.
            > (uint)BuiltIn.DiagnosticInfo => BuiltIn.Variant,
            var number => (BuiltIn)number,
        };

    private static bool IsBasic(NodeId type) => type == NodeId.Standard(type.Number) && type.Number <= Enumeration;

    private static string Listed(IEnumerable<(long Value, string Name)> states) =>
        string.Join(", ", states.Where(state => state.Name.Length > 0).Select(state => $"{state.Value}={state.Name}"));

    private static Field ReadField(UaReader field)
    {
        (string name, _, NodeId type, int rank) = (field.Text(), field.LocalizedText(), field.Node(), field.Read<int>());
        field.SkipArray(BuiltIn.UInt32);
        _ = field.Number();
        return new Field(name, type, rank, field.Flag());
    }

    private static (long, string) ReadState(UaReader state)
    {
        (long value, string label, _, string name) = (state.Read<long>(), state.LocalizedText(), state.LocalizedText(), state.Text());
        return (value, name.Length > 0 ? name : label);
    }

    private NodeId RootOf(NodeId type)
    {
        for (int depth = 0; depth < UaReader.MostNesting && supertypes.TryGetValue(type, out NodeId parent); depth++)
        {
            type = parent;
        }

        return type;
    }

    /// <returns>The types that it refers to.</returns>
    private IEnumerable<NodeId> Add(NodeId type, DataValue definition, Browsed parent)
    {
        if (parent.References is [var supertype, ..])
        {
            supertypes[type] = supertype.Node;
        }

        if (definition.Structure(EnumDefinition) is { } names)
        {
            states[type] = Listed(names.Array(ReadState));
        }

        if (definition.Structure(StructureDefinition) is not { } fields)
        {
            return parent.References.Select(reference => reference.Node);
        }

        (NodeId encoding, _) = (fields.Node(), fields.Node());
        byEncoding[encoding] = structures[type] = new Structure(encoding, fields.Read<StructureKind>(), fields.Array(ReadField));
        return structures[type].Fields.Select(field => field.Type);
    }

    // Servers before OPC UA 1.04 have no definitions, but a property.
    private async Task ReadOlderStatesAsync(Session session, List<NodeId> enumerations)
    {
        foreach ((NodeId type, Browsed properties) in enumerations.Zip(await session.BrowseAsync(enumerations, ReferenceKind.HasProperty)))
        {
            List<DataValue> values = await session.ReadAsync([.. properties.References.Select(property => property.Node)], NodeAttribute.Value);
            states[type] = values.Select(StatesIn).FirstOrDefault(names => names.Length > 0, "");
        }
    }
}
