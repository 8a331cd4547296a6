using System.IO.Hashing;

namespace SciTS.Ingest.Spool;

/// <param name="Content">Is valid until the next record is read.</param>
internal readonly record struct Record(long Offset, RecordHeader Header, ArraySegment<byte> Content)
{
    /// <summary>
    /// The position before it. That has this record's own time, since the one before is not known here.
    /// </summary>
    public SpoolPosition Start => new(Offset, Header.SamplesBefore, Header.AcceptedAt);

    public SpoolPosition End => Header.EndFrom(Offset);
}

/// <summary>Finds the intact records in the segments, and passes over everything else.</summary>
internal sealed class RecordReader(IDisk disk, Segments segments)
{
    private const int ScanBytes = 1 << 16;
    private const int PageBytes = 4096;

    private byte[] buffer = new byte[ScanBytes];

    /// <summary>Reads the records that start in [from, to).</summary>
    public IEnumerable<Record> Read(long from, long to)
    {
        foreach (SegmentPart part in PartsOf(from, to))
        {
            long offset = part.From;
            while (offset < part.To)
            {
                if (ReadRecord(part, offset) is { } record)
                {
                    yield return record;
                    offset = record.End.Offset;
                }
                else
                {
                    offset = FindMagic(part, offset + 1);
                }
            }
        }
    }

    /// <summary>Reads whatever the files hold in [from, to). Each chunk is valid until the next one is read.</summary>
    public IEnumerable<ReadOnlyMemory<byte>> Bytes(long from, long to)
    {
        foreach (SegmentPart part in PartsOf(from, to))
        {
            for (long offset = part.From; offset < part.To; offset += ScanBytes)
            {
                yield return ReadBytes(part, offset, (int)Math.Min(ScanBytes, part.To - offset));
            }
        }
    }

    /// <summary>Tells when the first record in [from, to) was accepted, if its header is intact.</summary>
    public long? FirstAcceptedAt(long from, long to) =>
        PartsOf(from, to).Select(part => ReadHeader(part, part.From)?.AcceptedAt).FirstOrDefault();

    /// <summary>Each part's file is open until the next part is asked for.</summary>
    private IEnumerable<SegmentPart> PartsOf(long from, long to)
    {
        while (from < to)
        {
            (long? start, long? nextStart) = segments.Around(from);
            long next = Math.Min(nextStart ?? to, to);
            using IDiskFile? file = OpenIfThere(start);
            if (file is not null)
            {
                long end = Math.Min(next, start!.Value + file.Length);
                if (from < end)
                {
                    yield return new SegmentPart(file, start.Value, from, end);
                }
            }

            from = next;
        }
    }

    // A segment that somebody has deleted is damage like any other.
    private IDiskFile? OpenIfThere(long? start)
    {
        if (start is null)
        {
            return null;
        }

        try
        {
            return disk.Open(Segments.NameOf(start.Value), FileMode.Open);
        }
        catch (FileNotFoundException)
        {
            return null;
        }
    }

    private RecordHeader? ReadHeader(SegmentPart part, long offset) =>
        RecordHeader.Read(ReadBytes(part, offset, RecordHeader.Size), offset);

    private Record? ReadRecord(SegmentPart part, long offset)
    {
        if (ReadHeader(part, offset) is not { } header)
        {
            return null;
        }

        ArraySegment<byte> content = ReadBytes(part, offset + RecordHeader.Size, header.Length);
        if (content.Count != header.Length || XxHash3.HashToUInt64(content) != header.ContentHash)
        {
            return null;
        }

        return new Record(offset, header, content);
    }

    /// <returns>The part's end if there is no further magic number.</returns>
    private long FindMagic(SegmentPart part, long from)
    {
        // The reads overlap, so that a magic number across two of them is found.
        for (long offset = from; offset < part.To; offset += ScanBytes - RecordHeader.Magic.Length)
        {
            int found = ReadBytes(part, offset, ScanBytes).AsSpan().IndexOf(RecordHeader.Magic);
            if (found >= 0)
            {
                return offset + found;
            }
        }

        return part.To;
    }

    /// <returns>Fewer bytes only at the end of the file. They are valid until the next call.</returns>
    private ArraySegment<byte> ReadBytes(SegmentPart part, long offset, int length)
    {
        if (buffer.Length < length)
        {
            buffer = new byte[length + (length / 8)];
        }

        long fileOffset = offset - part.SegmentStart;
        int read;
        try
        {
            read = part.File.Read(buffer.AsSpan(0, length), fileOffset);
        }
        catch (IOException error) when (error.HResult == Disk.InputOutputError)
        {
            read = (int)Math.Clamp(part.File.Length - fileOffset, 0, length);
            ReadPageByPage(part.File, buffer.AsSpan(0, read), fileOffset);
        }

        return new ArraySegment<byte>(buffer, 0, read);
    }

    // A bad sector, or a checksum error in the file system, is damage like any other: its page reads as zeros.
    private static void ReadPageByPage(IDiskFile file, Span<byte> bytes, long fileOffset)
    {
        while (!bytes.IsEmpty)
        {
            int length = Math.Min(bytes.Length, PageBytes - (int)(fileOffset % PageBytes));
            try
            {
                file.Read(bytes[..length], fileOffset);
            }
            catch (IOException error) when (error.HResult == Disk.InputOutputError)
            {
                bytes[..length].Clear();
            }

            bytes = bytes[length..];
            fileOffset += length;
        }
    }

    /// <summary>The spool's offsets [From, To), which lie in one segment.</summary>
    private readonly record struct SegmentPart(IDiskFile File, long SegmentStart, long From, long To);
}
