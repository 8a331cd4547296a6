using System.IO.Hashing;
using System.Runtime.InteropServices;

namespace SciTS.Ingest.Spool;

/// <summary>
/// The 56 bytes before each delivery in a segment. They are little-endian, in the order of the fields.
/// </summary>
[StructLayout(LayoutKind.Sequential, Pack = 4)]
internal struct RecordHeader
{
    public const int Size = 56;

    private uint magic;

    /// <summary>The number of the delivery's bytes.</summary>
    public int Length;

    public long SamplesBefore;

    /// <summary>Rises with every record, even if the clock is set back.</summary>
    public long AcceptedAt;

    /// <summary>Is written as zero. Records of earlier versions may have any bytes here.</summary>
    public UInt128 Unused;

    public ulong ContentHash;

    public int Samples;

    private uint checksum;

    public static ReadOnlySpan<byte> Magic => "SCS1"u8;

    /// <returns>Null unless this is an intact header that was written at this offset.</returns>
    public static RecordHeader? Read(ReadOnlySpan<byte> bytes, long offset)
    {
        if (bytes.Length < Size || !bytes.StartsWith(Magic))
        {
            return null;
        }

        RecordHeader header = MemoryMarshal.Read<RecordHeader>(bytes);
        return header.checksum == ChecksumOf(bytes, offset) ? header : null;
    }

    /// <summary>Gives the position after the record, if that starts at this offset.</summary>
    public readonly SpoolPosition EndFrom(long offset) =>
        new(offset + Size + Length, SamplesBefore + Samples, AcceptedAt);

    public void Write(Span<byte> bytes, long offset)
    {
        magic = MemoryMarshal.Read<uint>(Magic);
        checksum = ChecksumOf(MemoryMarshal.AsBytes(new ReadOnlySpan<RecordHeader>(in this)), offset);
        MemoryMarshal.Write(bytes, in this);
    }

    // With the offset in the checksum, a record that is only part of some text's bytes never passes.
    private static uint ChecksumOf(ReadOnlySpan<byte> bytes, long offset) =>
        (uint)XxHash3.HashToUInt64(bytes[..(Size - sizeof(uint))], offset);
}
