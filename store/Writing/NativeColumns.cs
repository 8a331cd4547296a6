using System.Buffers;
using SciTS.Core.ClickHouse;

namespace SciTS.Store.Writing;

/// <summary>What the encoders share to write a Native block a column at a time.</summary>
internal static class NativeColumns
{
    /// <summary>Gives what has been written, which stays valid until more is, and starts the buffer anew.</summary>
    public static ReadOnlyMemory<byte> TakeWritten(this ArrayBufferWriter<byte> output)
    {
        ReadOnlyMemory<byte> written = output.WrittenMemory;
        output.ResetWrittenCount();
        return written;
    }

    public static void Column<TRow, T>(
        this NativeBlockWriter native,
        string name,
        string type,
        List<TRow> rows,
        Func<TRow, T> valueOf
    )
        where T : unmanaged
    {
        native.Begin(name, type);
        native.Values(rows, valueOf);
    }

    public static void Values<TRow, T>(this NativeBlockWriter native, List<TRow> rows, Func<TRow, T> valueOf)
        where T : unmanaged
    {
        Span<T> column = native.Reserve<T>(rows.Count);
        for (int index = 0; index < column.Length; index++)
        {
            column[index] = valueOf(rows[index]);
        }
    }
}
