using System.Globalization;
using System.Runtime.InteropServices;
using SciTS.Core;
using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Values;

/// <summary>One scalar of a value.</summary>
/// <param name="Suffix">What it adds to the variable's name, such as "[2].Speed". Empty for a plain scalar.</param>
internal readonly record struct Part(string Suffix, SampleValue Value);

/// <summary>Turns OPC UA's values into the store's, exactly.</summary>
internal sealed class ValueDecoder(DataTypes types, IReadOnlyList<string> namespaces)
{
    public const int MaxParts = 65_536;

    public static readonly SampleValue Missing = SampleValue.Of(double.NaN);

    private const byte NoBody = 0;
    private const byte XmlBody = 2;
    private const long LastTick = 2_650_467_743_999_999_999;

    private readonly List<Part> parts = [];
    private int steps;
    private NodeId variableType;

    /// <summary>The quick way, for a single number or boolean.</summary>
    public static bool TryNumber(in DataValue value, out SampleValue number)
    {
        bool isNumber = value is { IsArray: false, Type: >= BuiltIn.Boolean and <= BuiltIn.Double };
        number = isNumber ? NumberIn(value.Type, value.Variant.AsSpan(1)) : default;
        return isNumber;
    }

    /// <param name="declaredType">The variable's.</param>
    /// <returns>A list that the next call fills again.</returns>
    /// <exception cref="InvalidDataException">It says why the value cannot be decoded.</exception>
    public List<Part> Decode(in DataValue value, NodeId declaredType)
    {
        parts.Clear();
        steps = 0;
        variableType = declaredType;
        AddVariant(value, "", depth: 0);
        return parts;
    }

    private static SampleValue NumberIn(BuiltIn type, ReadOnlySpan<byte> bytes) =>
        type switch
        {
            BuiltIn.Boolean => SampleValue.Of(bytes[0] != 0),
            BuiltIn.SByte => SampleValue.Of((long)(sbyte)bytes[0]),
            BuiltIn.Byte => SampleValue.Of((long)bytes[0]),
            BuiltIn.Int16 => SampleValue.Of((long)MemoryMarshal.Read<short>(bytes)),
            BuiltIn.UInt16 => SampleValue.Of((long)MemoryMarshal.Read<ushort>(bytes)),
            BuiltIn.Int32 => SampleValue.Of((long)MemoryMarshal.Read<int>(bytes)),
            BuiltIn.UInt32 or BuiltIn.StatusCode => SampleValue.Of((long)MemoryMarshal.Read<uint>(bytes)),
            BuiltIn.Int64 => SampleValue.Of(MemoryMarshal.Read<long>(bytes)),
            BuiltIn.UInt64 => SampleValue.Of(MemoryMarshal.Read<ulong>(bytes)),
            BuiltIn.Float => SampleValue.Of((double)MemoryMarshal.Read<float>(bytes)),
            _ => SampleValue.Of(MemoryMarshal.Read<double>(bytes)),
        };

    private static string IndexOf(int element, int[] dimensions)
    {
        string index = "";
        for (int dimension = dimensions.Length - 1; dimension > 0; dimension--)
        {
            (element, int within) = Math.DivRem(element, dimensions[dimension]);
            index = $"[{within}]{index}";
        }

        return $"[{element}]{index}";
    }

    private static long CountOf(int[] dimensions) =>
        dimensions.Aggregate(1L, (count, length) => Math.Min(count * Math.Max(length, 0), int.MaxValue));

    private void AddVariant(in DataValue value, string suffix, int depth)
    {
        var reader = new UaReader(value.Variant.Count > 0 ? value.Variant[1..] : value.Variant);
        if (!value.IsArray)
        {
            Add(value.Type, reader, suffix, depth);
            return;
        }

        // The dimensions follow the elements.
        var rest = new UaReader(value.Variant[1..]);
        rest.SkipArray(value.Type, depth);
        int[] dimensions = rest.Left > 0 ? rest.Array(dimension => dimension.Read<int>()) : [];
        int count = reader.Length();
        if (CountOf(dimensions) != count)
        {
            dimensions = [];
        }

        for (int element = 0; element < count; element++)
        {
            Add(value.Type, reader, suffix + IndexOf(element, dimensions), depth);
        }
    }

    private void Add(BuiltIn type, UaReader reader, string suffix, int depth)
    {
        Step(depth);
        switch (type)
        {
            case BuiltIn.ExtensionObject:
                AddExtensionObject(reader, suffix, depth + 1);
                break;
            case BuiltIn.Variant:
                AddVariant(
                    new DataValue(reader.Span(variant => variant.Skip(type, depth)), 0, 0, 0),
                    suffix,
                    depth + 1
                );
                break;
            case BuiltIn.DataValue:
                AddVariant(
                    reader.DataValue(depth) is { IsBad: false } inner ? inner : DataValue.Failed(0),
                    suffix,
                    depth + 1
                );
                break;
            default:
                AddPart(suffix, ScalarIn(type, reader));
                break;
        }
    }

    private void AddPart(string suffix, SampleValue value)
    {
        if (parts.Count >= MaxParts)
        {
            throw new InvalidDataException($"It has more than {MaxParts} elements.");
        }

        parts.Add(new Part(suffix, value));
    }

    // Structures with no fields take no bytes, so the length alone does not bound the work.
    private void Step(int depth)
    {
        steps++;
        if (depth > UaReader.MaxNesting || steps > UaReader.MaxNesting * MaxParts)
        {
            throw new InvalidDataException("It is nested too deeply.");
        }
    }

    private SampleValue ScalarIn(BuiltIn type, UaReader reader) =>
        type switch
        {
            BuiltIn.Null => Missing,
            <= BuiltIn.Double or BuiltIn.StatusCode => NumberIn(type, reader.Span(number => number.Skip(type))),
            BuiltIn.String or BuiltIn.XmlElement => SampleValue.OfUtf8([.. reader.Bytes()]),
            BuiltIn.DateTime => SampleValue.Of(
                DateTime
                    .FromFileTimeUtc(Math.Clamp(reader.Read<long>(), 0, LastTick))
                    .ToString("O", CultureInfo.InvariantCulture)
            ),
            BuiltIn.Guid => SampleValue.Of(reader.Read<Guid>().ToString()),
            BuiltIn.ByteString => SampleValue.Of(Convert.ToBase64String(reader.Bytes())),
            BuiltIn.NodeId or BuiltIn.ExpandedNodeId => SampleValue.Of(Format(reader.ExpandedNode())),
            BuiltIn.QualifiedName => SampleValue.Of(Format(reader.QualifiedName())),
            BuiltIn.LocalizedText => SampleValue.Of(reader.LocalizedText()),
            _ => throw new InvalidDataException($"It holds a {type}."),
        };

    private static string Format((ushort Namespace, string Name) name) =>
        name.Namespace == 0 ? name.Name : $"{name.Namespace}:{name.Name}";

    private string Format((NodeId Id, string? NamespaceUri, uint Server) node)
    {
        string server = node.Server == 0 ? "" : $"svr={node.Server};";
        if (node.NamespaceUri is null)
        {
            return server + node.Id.Format(namespaces);
        }

        NodeId inOwnTable = node.Id with { Namespace = 1 };
        return server + inOwnTable.Format(["", node.NamespaceUri]);
    }

    private void AddExtensionObject(UaReader reader, string suffix, int depth)
    {
        NodeId encoding = reader.Node();
        byte form = reader.Byte();
        var fields = new UaReader(form == NoBody ? ArraySegment<byte>.Empty : reader.Bytes());
        if (fields.Left == 0 && encoding == NodeId.Standard(0))
        {
            AddPart(suffix, Missing);
            return;
        }

        if (form == XmlBody)
        {
            throw new InvalidDataException("It holds a structure in XML.");
        }

        // Only the outermost structure is of the variable's type.
        Structure structure = types.WithEncoding(encoding, depth == 1 ? variableType : default)
            ?? throw new InvalidDataException(
                $"The server has no definition of the structure {encoding.Format(namespaces)}."
            );
        AddStructure(structure, fields, suffix, depth);
        if (fields.Left > 0)
        {
            throw new InvalidDataException("A structure is longer than the server's definition of it.");
        }
    }

    private void AddStructure(Structure structure, UaReader reader, string suffix, int depth)
    {
        Step(depth);
        bool isUnion = structure.Kind is StructureKind.Union or StructureKind.SubtypedUnion;
        uint present = isUnion || structure.Kind == StructureKind.OptionalFields ? reader.Number() : 0;
        int optional = 0;
        foreach ((int at, Field field) in structure.Fields.Index())
        {
            bool isPresent = true;
            if (isUnion)
            {
                isPresent = present == at + 1;
            }
            else if (structure.Kind == StructureKind.OptionalFields && field.IsOptional)
            {
                isPresent = (present & (1u << optional)) != 0;
                optional++;
            }

            if (isPresent)
            {
                bool namesItsType = structure.Kind >= StructureKind.SubtypedFields && field.IsOptional;
                AddField(field, namesItsType, reader, $"{suffix}.{field.Name}", depth + 1);
            }
        }
    }

    private void AddField(Field field, bool namesItsType, UaReader reader, string suffix, int depth)
    {
        int[] dimensions = field.Rank > 1 ? reader.Array(dimension => dimension.Read<int>()) : [];
        long count = field.Rank switch
        {
            < 1 => 1,
            1 => reader.Length(),
            _ when dimensions.Length == 0 => 0,
            _ => CountOf(dimensions),
        };
        Structure? nested = types.StructureOf(field.Type);

        for (int element = 0; element < count; element++)
        {
            string name = field.Rank < 1 ? suffix : suffix + IndexOf(element, dimensions);
            if (nested is not null && !namesItsType)
            {
                AddStructure(nested, reader, name, depth);
            }
            else
            {
                Add(EncodingOf(field, isStructure: nested is not null, namesItsType), reader, name, depth);
            }
        }
    }

    /// <summary>Says how a field is encoded that is not a structure laid out in place.</summary>
    private BuiltIn EncodingOf(Field field, bool isStructure, bool namesItsType)
    {
        if (isStructure)
        {
            return BuiltIn.ExtensionObject;
        }

        BuiltIn? type = types.BuiltInOf(field.Type);
        bool isUnknownStructure = type == BuiltIn.ExtensionObject && !namesItsType && !DataTypes.IsAbstract(field.Type);
        if (type is null || isUnknownStructure)
        {
            throw new InvalidDataException(
                $"The server has no definition of the type {field.Type.Format(namespaces)}."
            );
        }

        return namesItsType && type != BuiltIn.ExtensionObject ? BuiltIn.Variant : type.Value;
    }
}
