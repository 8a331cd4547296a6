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

/// <param name="Encoding">As its definition gives it, which on some servers is wrong.</param>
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
    private readonly Dictionary<NodeId, Structure> byDefinedEncoding = [];
    private readonly Dictionary<NodeId, NodeId> typeOfEncoding = [];
    private readonly HashSet<NodeId> asked = [];
    private readonly Dictionary<NodeId, string> states = [];

    /// <summary>Whether a value of this type has to say what it is.</summary>
    public static bool IsAbstract(NodeId type) =>
        type.StandardNumber is (uint)BuiltIn.ExtensionObject or (uint)BuiltIn.Variant;

    /// <summary>Reads the property EnumStrings or EnumValues, as in "0=Off, 1=On". Empty for anything else.</summary>
    public static string StatesIn(DataValue property)
    {
        if (property.Type == BuiltIn.LocalizedText)
        {
            string[] names = property.Elements(BuiltIn.LocalizedText, value => value.LocalizedText());
            return Listed(names.Select((name, at) => new State(at, name)));
        }

        return Listed(
            property
                .Elements(BuiltIn.ExtensionObject, value => value.Structure(EnumValueType, ReadEnumValue))
                .OfType<State>()
        );
    }

    /// <summary>Also learns the types of their fields, and their supertypes.</summary>
    public async Task LearnAsync(Session session, IEnumerable<NodeId> used)
    {
        List<NodeId> learnt = [];
        List<NodeId> unknown = NotAskedFor(used);
        for (int depth = 0; depth < UaReader.MaxNesting && unknown.Count > 0; depth++)
        {
            List<DataValue> definitions = await session.ReadAsync(unknown, NodeAttribute.DataTypeDefinition);
            List<BrowseResult> parents = await session.BrowseAsync(unknown, ReferenceKind.HasSubtype, upwards: true);
            List<NodeId> referred = [];
            foreach ((NodeId type, DataValue definition, BrowseResult parent) in unknown.Zip(definitions, parents))
            {
                referred.AddRange(Add(type, definition, parent));
            }

            learnt.AddRange(unknown);
            unknown = NotAskedFor(referred);
        }

        await ReadOlderStatesAsync(
            session,
            learnt.FindAll(type => RootOf(type).StandardNumber == Enumeration && !states.ContainsKey(type))
        );
    }

    /// <summary>Learns the types that these encodings belong to.</summary>
    public async Task LearnEncodingsAsync(Session session, List<NodeId> encodings)
    {
        List<BrowseResult> owners = await session.BrowseAsync(encodings, ReferenceKind.HasEncoding, upwards: true);
        foreach ((NodeId encoding, BrowseResult owner) in encodings.Zip(owners))
        {
            foreach (Reference type in owner.References)
            {
                typeOfEncoding[encoding] = type.Node;
            }
        }

        await LearnAsync(session, typeOfEncoding.Values);
    }

    public Structure? StructureOf(NodeId type) =>
        StandardStructures.ByType.GetValueOrDefault(type) ?? structures.GetValueOrDefault(type);

    public bool MayBeStructure(NodeId type) =>
        IsAbstract(type) || StructureOf(type) is not null || BuiltInOf(type) == BuiltIn.ExtensionObject;

    /// <summary>The structure in an extension object. The surest evidence goes first.</summary>
    /// <param name="declaredType">Of the variable or the field that holds it.</param>
    public Structure? WithEncoding(NodeId encoding, NodeId declaredType)
    {
        if (StandardStructures.ByEncoding.TryGetValue(encoding, out Structure? standard))
        {
            return standard;
        }

        if (typeOfEncoding.TryGetValue(encoding, out NodeId type))
        {
            return StructureOf(type);
        }

        Structure? declared = StructureOf(declaredType);
        if (declared?.Encoding == encoding)
        {
            return declared;
        }

        return byDefinedEncoding.GetValueOrDefault(encoding) ?? declared;
    }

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

    private static string Listed(IEnumerable<State> states) =>
        string.Join(", ", states.Where(state => state.Name.Length > 0).Select(state => $"{state.Value}={state.Name}"));

    private static Field ReadField(UaReader field)
    {
        string name = field.Text();
        _ = field.LocalizedText();
        NodeId type = field.Node();
        int rank = field.Read<int>();
        field.SkipArray(BuiltIn.UInt32);
        _ = field.Number();
        return new Field(name, type, rank, field.Flag());
    }

    private static State ReadEnumValue(UaReader value) => new(value.Read<long>(), value.LocalizedText());

    private static State ReadEnumField(UaReader field)
    {
        State labelled = ReadEnumValue(field);
        field.Skip(BuiltIn.LocalizedText);
        string name = field.Text();
        return name.Length > 0 ? labelled with { Name = name } : labelled;
    }

    private static Structure ReadStructure(UaReader definition)
    {
        NodeId encoding = definition.Node();
        definition.Skip(BuiltIn.NodeId);
        return new Structure(encoding, definition.Read<StructureKind>(), definition.Array(ReadField));
    }

    private List<NodeId> NotAskedFor(IEnumerable<NodeId> types) =>
        [.. types.Where(type => !IsBasic(type) && !StandardStructures.ByType.ContainsKey(type) && asked.Add(type))];

    private NodeId RootOf(NodeId type)
    {
        for (int depth = 0; depth < UaReader.MaxNesting && supertypes.TryGetValue(type, out NodeId parent); depth++)
        {
            type = parent;
        }

        return type;
    }

    /// <returns>The types that it refers to.</returns>
    private IEnumerable<NodeId> Add(NodeId type, DataValue definition, BrowseResult parent)
    {
        if (parent.References is [var supertype, ..])
        {
            supertypes[type] = supertype.Node;
        }

        if (definition.Structure(EnumDefinition, fields => fields.Array(ReadEnumField)) is { } named)
        {
            states[type] = Listed(named);
        }

        if (definition.Structure(StructureDefinition, ReadStructure) is not { } structure)
        {
            return parent.References.Select(reference => reference.Node);
        }

        structures[type] = structure;
        byDefinedEncoding[structure.Encoding] = structure;
        return structure.Fields.Select(field => field.Type);
    }

    // Servers before OPC UA 1.04 have no definitions, but a property.
    private async Task ReadOlderStatesAsync(Session session, List<NodeId> enumerations)
    {
        List<BrowseResult> results = await session.BrowseAsync(enumerations, ReferenceKind.HasProperty);
        foreach ((NodeId type, BrowseResult properties) in enumerations.Zip(results))
        {
            List<DataValue> values = await session.ReadAsync(
                [.. properties.References.Select(property => property.Node)],
                NodeAttribute.Value
            );
            states[type] = values.Select(StatesIn).FirstOrDefault(names => names.Length > 0, "");
        }
    }

    private sealed record State(long Value, string Name);
}
