using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace SciTS.Core.ClickHouse;

/// <summary>
/// Writes one block of ClickHouse's Native format, as its HTTP interface takes it: the numbers of columns and rows,
/// then each column's name, type and little-endian values.
/// </summary>
public readonly struct NativeBlockWriter
{
    private readonly IBufferWriter<byte> output;
    private readonly int rows;

    public NativeBlockWriter(IBufferWriter<byte> output, int columns, int rows)
    {
        this.output = output;
        this.rows = rows;
        WriteLength(columns);
        WriteLength(rows);
    }

    /// <summary>Adds a column whose ClickHouse type has the same layout as <typeparamref name="T"/>.</summary>
    public void Column<T>(string name, string type, ReadOnlySpan<T> values)
        where T : unmanaged
    {
        ArgumentOutOfRangeException.ThrowIfNotEqual(values.Length, rows, nameof(values));
        Begin(name, type);
        Write(values);
    }

    public void Column(string name, IEnumerable<string> texts)
    {
        Begin(name, "String");
        foreach (string text in texts)
        {
            WriteText(text);
        }
    }

    /// <summary>
    /// Starts a column whose values the caller then writes. A tuple's elements follow each other as whole columns.
    /// </summary>
    public void Begin(string name, string type)
    {
        WriteText(name);
        WriteText(type);
    }

    public void Write<T>(params ReadOnlySpan<T> values)
        where T : unmanaged => values.CopyTo(Reserve<T>(values.Length));

    /// <summary>Adds values that the caller fills in before anything else is written.</summary>
    public Span<T> Reserve<T>(int count)
        where T : unmanaged
    {
        int length = count * Unsafe.SizeOf<T>();
        Span<byte> bytes = output.GetSpan(length)[..length];
        output.Advance(length);
        return MemoryMarshal.Cast<byte, T>(bytes);
    }

    public void WriteText(ReadOnlySpan<byte> utf8)
    {
        WriteLength(utf8.Length);
        Write(utf8);
    }

    public void WriteText(string text)
    {
        WriteLength(Encoding.UTF8.GetByteCount(text));
        Encoding.UTF8.GetBytes(text, output);
    }

    /// <summary>Seven bits a byte, lowest first; the top bit says that more follow.</summary>
    public void WriteLength(int length)
    {
        Span<byte> bytes = output.GetSpan(5);
        int used = 0;
        for (; length >= 0x80; length >>= 7)
        {
            bytes[used++] = (byte)(length | 0x80);
        }

        bytes[used++] = (byte)length;
        output.Advance(used);
    }
}
