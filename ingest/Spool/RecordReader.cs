using System.IO.Hashing;

namespace SciTS.Ingest.Spool;

/// <param name="Content">Valid until the next record is read.</param>
internal readonly record struct Record(long Position, RecordHeader Header, ArraySegment<byte> Content)
{
    public Place After => Header.After(Position);
}

/// <summary>Finds the intact records in the segments, and passes over everything else.</summary>
internal sealed class RecordReader(IDisk disk, Segments segments)
{
    private const int ScanBytes = 1 << 16;

    private byte[] buffer = new byte[ScanBytes];

    /// <summary>The records that start in [from, to).</summary>
    public IEnumerable<Record> Read(long from, long to)
    {
        foreach ((IDiskFile file, long start, long first, long end) in Files(from, to))
        {
            for (long position = first; position < end; )
            {
                if (ReadAt(file, start, position) is { } record)
                {
                    yield return record;
                    position = record.After.Position;
                }
                else
                {
                    position = NextMark(file, start, position + 1, end);
                }
            }
        }
    }

    /// <summary>Whatever the files hold in [from, to). Each part is valid until the next is read.</summary>
    public IEnumerable<ReadOnlyMemory<byte>> Bytes(long from, long to)
    {
        foreach ((IDiskFile file, long start, long first, long end) in Files(from, to))
        {
            for (long position = first; position < end; position += ScanBytes)
            {
                yield return buffer.AsMemory(
                    0,
                    ReadOrZero(file, buffer.AsSpan(0, (int)Math.Min(ScanBytes, end - position)), position - start)
                );
            }
        }
    }

    /// <summary>When the first record in [from, to) was accepted, if its header is intact.</summary>
    public long? FirstAcceptedAt(long from, long to) =>
        Files(from, to)
            .Select(part =>
                RecordHeader.Read(
                    buffer.AsSpan(
                        0,
                        ReadOrZero(part.File, buffer.AsSpan(0, RecordHeader.Size), part.First - part.Start)
                    ),
                    part.First
                )
            )
            .FirstOrDefault()
            ?.AcceptedAt;

    private IEnumerable<(IDiskFile File, long Start, long First, long End)> Files(long from, long to)
    {
        for (long? next; from < to; from = next ?? to)
        {
            (long? start, next) = segments.Around(from);
            using IDiskFile? file = start is null ? null : OpenIfThere(start.Value);
            if (
                file is not null
                && Math.Min(Math.Min(to, next ?? to), start!.Value + file.Length) is var end
                && from < end
            )
            {
                yield return (file, start.Value, from, end);
            }
        }
    }

    // A bad sector, or a checksum error in the file system, is damage like any other: its page reads as zeros.
    private static int ReadOrZero(IDiskFile file, Span<byte> bytes, long offset)
    {
        const int Page = 4096;
        try
        {
            return file.Read(bytes, offset);
        }
        catch (IOException error) when (error.HResult == Disk.InputOutputError)
        {
            bytes = bytes[..(int)Math.Clamp(file.Length - offset, 0, bytes.Length)];
            if ((offset % Page) + bytes.Length <= Page)
            {
                bytes.Clear();
                return bytes.Length;
            }
        }

        for (int done = 0, length; done < bytes.Length; done += length)
        {
            length = Math.Min(bytes.Length - done, Page - (int)((offset + done) % Page));
            _ = ReadOrZero(file, bytes.Slice(done, length), offset + done);
        }

        return bytes.Length;
    }

    // A segment that somebody deleted is damage like any other.
    private IDiskFile? OpenIfThere(long start)
    {
        try
        {
            return disk.Open(Segments.NameOf(start), FileMode.Open);
        }
        catch (FileNotFoundException)
        {
            return null;
        }
    }

    private Record? ReadAt(IDiskFile file, long start, long position)
    {
        if (
            RecordHeader.Read(
                buffer.AsSpan(0, ReadOrZero(file, buffer.AsSpan(0, RecordHeader.Size), position - start)),
                position
            )
            is not { } header
        )
        {
            return null;
        }

        if (buffer.Length < header.Length)
        {
            buffer = new byte[header.Length + (header.Length / 8)];
        }

        var content = new ArraySegment<byte>(buffer, 0, header.Length);
        if (
            ReadOrZero(file, content, position - start + RecordHeader.Size) == header.Length
            && XxHash3.HashToUInt64(content) == header.ContentHash
        )
        {
            return new Record(position, header, content);
        }

        return null;
    }

    private long NextMark(IDiskFile file, long start, long position, long end)
    {
        for (; position < end; position += ScanBytes - RecordHeader.Mark.Length)
        {
            if (
                buffer
                    .AsSpan(0, ReadOrZero(file, buffer.AsSpan(0, ScanBytes), position - start))
                    .IndexOf(RecordHeader.Mark)
                is >= 0
                    and var found
            )
            {
                return position + found;
            }
        }

        return end;
    }
}
