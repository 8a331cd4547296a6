using System.Runtime.InteropServices;
using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Values;

/// <summary>The structures that OPC UA itself defines, such as Range. Many servers do not describe them.</summary>
internal static class StandardStructures
{
    public static IReadOnlyDictionary<NodeId, Structure> ByType { get; } = ReadFromLibrary();

    public static IReadOnlyDictionary<NodeId, Structure> ByEncoding { get; } =
        ByType.Values.Where(structure => structure.Encoding.Number != 0).ToDictionary(structure => structure.Encoding);

    private static unsafe Dictionary<NodeId, Structure> ReadFromLibrary()
    {
        List<NativeClient.StandardField> fields = [];
        using var handle = new GCHandle<List<NativeClient.StandardField>>(fields);
        NativeClient.ListStandardFields(&OnField, GCHandle<List<NativeClient.StandardField>>.ToIntPtr(handle));
        return fields.GroupBy(field => NodeId.Standard(field.Structure)).ToDictionary(group => group.Key, StructureOf);
    }

    [UnmanagedCallersOnly]
    private static unsafe void OnField(nint context, NativeClient.StandardField* field) =>
        GCHandle<List<NativeClient.StandardField>>.FromIntPtr(context).Target.Add(*field);

    private static Structure StructureOf(IEnumerable<NativeClient.StandardField> fields) =>
        new(NodeId.Standard(fields.First().Encoding), StructureKind.Plain, [.. fields.Select(FieldOf)]);

    private static Field FieldOf(NativeClient.StandardField field) =>
        new(Marshal.PtrToStringUTF8(field.Name)!, NodeId.Standard(field.Type), field.Dimensions, IsOptional: false);
}
