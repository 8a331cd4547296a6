using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace SciTS.OpcUa.Protocol;

/// <summary>
/// Reads OPC UA's binary encoding (Part 6, 5.2). Bytes that do not fit throw <see cref="InvalidDataException"/>.
/// </summary>
internal sealed class UaReader(ArraySegment<byte> bytes)
{
    public const int MaxNesting = 40;

    private const long UnixEpochTicks = 116_444_736_000_000_000;

    private int position;

    public int Left => bytes.Count - position;

    /// <summary>In nanoseconds since 1970, or 0 for the times that servers give when they have none.</summary>
    public static long TimeOf(long ticks)
    {
        if (ticks > UnixEpochTicks && ticks - UnixEpochTicks < long.MaxValue / 101)
        {
            return (ticks - UnixEpochTicks) * 100;
        }

        return 0;
    }

    public static long TicksOf(long time) => (time / 100) + UnixEpochTicks;

    public T Read<T>()
        where T : unmanaged => MemoryMarshal.Read<T>(Take(Unsafe.SizeOf<T>()));

    public byte Byte() => Read<byte>();

    public bool Flag() => Byte() != 0;

    public uint Number() => Read<uint>();

    public long Time() => TimeOf(Read<long>());

    /// <summary>
    /// Reads the length of an array or a string. No element is shorter than a byte, so a wrong length cannot ask for
    /// much memory.
    /// </summary>
    public int Length()
    {
        int length = Math.Max(Read<int>(), 0);
        if (length > Left)
        {
            throw CutOff();
        }

        return length;
    }

    public ArraySegment<byte> Bytes() => Take(Length());

    public string Text() => Encoding.UTF8.GetString(Bytes());

    public T[] Array<T>(Func<UaReader, T> read)
    {
        var elements = new T[Length()];
        for (int at = 0; at < elements.Length; at++)
        {
            elements[at] = read(this);
        }

        return elements;
    }

    /// <summary>The bytes that a reading goes over.</summary>
    public ArraySegment<byte> Span(Action<UaReader> read)
    {
        int start = position;
        read(this);
        return bytes[start..position];
    }

    public NodeId Node() => ExpandedNode().Id;

    public (NodeId Id, string? NamespaceUri, uint Server) ExpandedNode()
    {
        byte form = Byte();
        NodeId id = (form & 0x3F) switch
        {
            0 => NodeId.Standard(Byte()),
            1 => new(Byte(), 'i', Read<ushort>(), ""),
            2 => new(Read<ushort>(), 'i', Number(), ""),
            3 => new(Read<ushort>(), 's', 0, Encoding.Latin1.GetString(Bytes())),
            4 => new(Read<ushort>(), 'g', 0, Encoding.Latin1.GetString(Take(16))),
            5 => new(Read<ushort>(), 'b', 0, Encoding.Latin1.GetString(Bytes())),
            _ => throw new InvalidDataException("A node id has an unknown form."),
        };
        string? namespaceUri = (form & 0x80) != 0 ? Text() : null;
        uint server = (form & 0x40) != 0 ? Number() : 0;
        return (id, namespaceUri, server);
    }

    public (ushort Namespace, string Name) QualifiedName() => (Read<ushort>(), Text());

    public string LocalizedText()
    {
        byte present = Byte();
        bool hasLocale = (present & 1) != 0;
        if (hasLocale)
        {
            Skip(BuiltIn.String);
        }

        return (present & 2) != 0 ? Text() : "";
    }

    /// <returns>The id of its encoding, and its body.</returns>
    public (NodeId Encoding, ArraySegment<byte> Body) ExtensionObject() =>
        (Node(), Flag() ? Bytes() : ArraySegment<byte>.Empty);

    /// <summary>
    /// Reads an extension object. One that is malformed spoils nothing after it, because its length is known.
    /// </summary>
    /// <returns>The default, unless it is well formed and has this standard encoding.</returns>
    public T? Structure<T>(uint encoding, Func<UaReader, T> read)
    {
        (NodeId id, ArraySegment<byte> body) = ExtensionObject();
        try
        {
            return id.StandardNumber == encoding ? read(new UaReader(body)) : default;
        }
        catch (InvalidDataException)
        {
            return default;
        }
    }

    /// <returns>When the server sent the response, or 0.</returns>
    public long ResponseHeader()
    {
        long sentAt = Time();
        Skip(BuiltIn.UInt32);
        Skip(BuiltIn.StatusCode);
        Skip(BuiltIn.DiagnosticInfo);
        SkipArray(BuiltIn.String);
        Skip(BuiltIn.ExtensionObject);
        return sentAt;
    }

    public DataValue DataValue(int depth = 0)
    {
        byte present = Byte();
        int start = position;
        if ((present & 1) != 0)
        {
            SkipVariant(depth);
        }

        ArraySegment<byte> variant = bytes[start..position];
        uint status = (present & 2) != 0 ? Number() : 0;
        return new DataValue(variant, status, FineTime(present & 4, present & 16), FineTime(present & 8, present & 32));
    }

    public void Skip(BuiltIn type, int depth = 0)
    {
        if (depth > MaxNesting)
        {
            throw new InvalidDataException("It is nested too deeply.");
        }

        switch (type)
        {
            case BuiltIn.String or BuiltIn.ByteString or BuiltIn.XmlElement:
                _ = Bytes();
                break;
            case BuiltIn.NodeId or BuiltIn.ExpandedNodeId:
                _ = Node();
                break;
            case BuiltIn.QualifiedName:
                _ = QualifiedName();
                break;
            case BuiltIn.LocalizedText:
                _ = LocalizedText();
                break;
            case BuiltIn.ExtensionObject:
                _ = ExtensionObject();
                break;
            case BuiltIn.DataValue:
                _ = DataValue(depth + 1);
                break;
            case BuiltIn.Variant:
                SkipVariant(depth + 1);
                break;
            case BuiltIn.DiagnosticInfo:
                SkipDiagnostics(depth + 1);
                break;
            default:
                _ = Take(SizeOf(type));
                break;
        }
    }

    public void SkipArray(BuiltIn type, int depth = 0)
    {
        for (int left = Length(); left > 0; left--)
        {
            Skip(type, depth);
        }
    }

    private static int SizeOf(BuiltIn type) =>
        type switch
        {
            BuiltIn.Null => 0,
            BuiltIn.Boolean or BuiltIn.SByte or BuiltIn.Byte => 1,
            BuiltIn.Int16 or BuiltIn.UInt16 => 2,
            BuiltIn.Int32 or BuiltIn.UInt32 or BuiltIn.Float or BuiltIn.StatusCode => 4,
            BuiltIn.Int64 or BuiltIn.UInt64 or BuiltIn.Double or BuiltIn.DateTime => 8,
            BuiltIn.Guid => 16,
            _ => throw new InvalidDataException($"{(int)type} is not a built-in type."),
        };

    private static InvalidDataException CutOff() => new("It ends too early.");

    private ArraySegment<byte> Take(int count)
    {
        if (count > Left)
        {
            throw CutOff();
        }

        ArraySegment<byte> taken = bytes.Slice(position, count);
        position += count;
        return taken;
    }

    // The fraction is in tens of picoseconds.
    private long FineTime(int hasTime, int hasFraction)
    {
        long time = hasTime != 0 ? Time() : 0;
        int nanoseconds = hasFraction != 0 ? Math.Min(Read<ushort>() / 100, 99) : 0;
        return time == 0 ? 0 : time + nanoseconds;
    }

    private void SkipVariant(int depth)
    {
        byte form = Byte();
        var type = (BuiltIn)(form & 0x3F);
        if ((form & 0x80) == 0)
        {
            Skip(type, depth);
            return;
        }

        SkipArray(type == BuiltIn.Null ? BuiltIn.Byte : type, depth);
        if ((form & 0x40) != 0)
        {
            SkipArray(BuiltIn.Int32);
        }
    }

    private void SkipDiagnostics(int depth)
    {
        byte present = Byte();
        _ = Take(4 * byte.PopCount((byte)(present & 0x0F)));
        if ((present & 0x10) != 0)
        {
            Skip(BuiltIn.String);
        }

        if ((present & 0x20) != 0)
        {
            Skip(BuiltIn.StatusCode);
        }

        if ((present & 0x40) != 0)
        {
            Skip(BuiltIn.DiagnosticInfo, depth);
        }
    }
}
