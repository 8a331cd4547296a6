using System.IO.Hashing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace SciTS.Ingest.Spool;

/// <summary>A place between two records. Its position counts bytes through all segments.</summary>
/// <param name="Samples">
/// How many the spool took before this place. Two places tell how many lie between them, readable or not.
/// </param>
/// <param name="Time">When the record before it was accepted.</param>
internal readonly record struct Place(long Position, long Samples, long Time);

/// <summary>The 56 bytes before each delivery in a segment, little-endian, in the order of the fields.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 4)]
internal struct RecordHeader
{
    public const int Size = 56;

    private uint mark;

    /// <summary>Of the delivery's bytes.</summary>
    public int Length;

    public long SamplesBefore;

    /// <summary>Rises with every record, even if the clock is set back.</summary>
    public long AcceptedAt;

    /// <summary>Recognises the request if it comes again; zero if it cannot be recognised.</summary>
    public UInt128 Receipt;

    public ulong ContentHash;

    public int Samples;

    private uint check;

    public static ReadOnlySpan<byte> Mark => "SCS1"u8;

    /// <returns>Null unless this is an intact header that was written at this position.</returns>
    public static RecordHeader? Read(ReadOnlySpan<byte> bytes, long position)
    {
        if (
            bytes.Length >= Size
            && bytes.StartsWith(Mark)
            && MemoryMarshal.Read<RecordHeader>(bytes) is var header
            && header.check == CheckOf(bytes, position)
        )
        {
            return header;
        }

        return null;
    }

    public readonly Place After(long position) => new(position + Size + Length, SamplesBefore + Samples, AcceptedAt);

    public void Write(Span<byte> bytes, long position)
    {
        mark = MemoryMarshal.Read<uint>(Mark);
        check = CheckOf(MemoryMarshal.AsBytes(new ReadOnlySpan<RecordHeader>(in this)), position);
        Unsafe.WriteUnaligned(ref bytes[..Size][0], this);
    }

    // With the position in it, a record that is only part of some text's bytes never passes.
    private static uint CheckOf(ReadOnlySpan<byte> bytes, long position) =>
        (uint)XxHash3.HashToUInt64(bytes[..(Size - sizeof(uint))], position);
}
