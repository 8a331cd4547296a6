using System.Buffers;
using System.Runtime.InteropServices;
using System.Text;

namespace SciTS.OpcUa.Protocol;

/// <summary>Writes OPC UA's binary encoding.</summary>
internal sealed class UaWriter
{
    private readonly ArrayBufferWriter<byte> bytes = new();

    public ReadOnlySpan<byte> Written => bytes.WrittenSpan;

    public UaWriter Write<T>(T value)
        where T : unmanaged => Raw(MemoryMarshal.AsBytes(new ReadOnlySpan<T>(in value)));

    public UaWriter Raw(ReadOnlySpan<byte> encoded)
    {
        bytes.Write(encoded);
        return this;
    }

    /// <summary>No bytes are written as null.</summary>
    public UaWriter Bytes(ReadOnlySpan<byte> value) => Write(value.IsEmpty ? -1 : value.Length).Raw(value);

    public UaWriter Text(string value) => Bytes(Encoding.UTF8.GetBytes(value));

    public UaWriter Array<T>(IReadOnlyCollection<T> elements, Action<T> write)
    {
        Write(elements.Count);
        foreach (T element in elements)
        {
            write(element);
        }

        return this;
    }

    public UaWriter Numbers(IReadOnlyCollection<uint> numbers) => Array(numbers, number => Write(number));

    public UaWriter Node(NodeId id) =>
        id.Kind switch
        {
            'i' => Write<byte>(2).Write(id.Namespace).Write(id.Number),
            'g' => Write<byte>(4).Write(id.Namespace).Raw(Encoding.Latin1.GetBytes(id.Bytes)),
            's' => Write<byte>(3).Write(id.Namespace).Bytes(Encoding.Latin1.GetBytes(id.Bytes)),
            _ => Write<byte>(5).Write(id.Namespace).Bytes(Encoding.Latin1.GetBytes(id.Bytes)),
        };

    public UaWriter NoNode() => Node(NodeId.Standard(0));

    /// <summary>An extension object, which is empty for a null body.</summary>
    public UaWriter Structure(uint encoding, UaWriter? body)
    {
        if (body is null)
        {
            return NoNode().Write(false);
        }

        return Node(NodeId.Standard(encoding)).Write(true).Bytes(body.Written);
    }

    /// <summary>No index range and no data encoding: the whole value, in binary.</summary>
    public UaWriter WholeValue() => Text("").Write<ushort>(0).Text("");
}
