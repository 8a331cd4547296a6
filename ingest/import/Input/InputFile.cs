using System.IO.Compression;
using Microsoft.Win32.SafeHandles;
using SciTS.Core;

namespace SciTS.Ingest.Import.Input;

/// <summary>
/// An open file that is read several times. Each pass sees the length that it had when it was opened, even if a logger
/// appends to it or renames it.
/// </summary>
internal sealed class InputFile : IDisposable
{
    private static readonly TimeSpan FinishedAfter = TimeSpan.FromDays(1);

    private readonly FileStream file;
    private Window? current;

    private InputFile(string name, string? stem, FileStream file)
    {
        Name = name;
        Stem = stem;
        this.file = file;
        Length = file.Length;
        Span<byte> magic = stackalloc byte[2];
        IsGzip = RandomAccess.Read(file.SafeFileHandle, magic, 0) == 2 && magic is [0x1F, 0x8B];
        IsFinished = IsGzip || DateTime.UtcNow - File.GetLastWriteTimeUtc(file.SafeFileHandle) > FinishedAfter;
    }

    public string Name { get; }

    /// <summary>The name without folder and extensions. A pipe has none.</summary>
    public string? Stem { get; }

    /// <summary>Set for a workbook's sheet, which is read as text with tabs.</summary>
    public string? Sheet { get; private init; }

    /// <summary>Whether it is packed or has long been unchanged, so that no logger is writing it.</summary>
    public bool IsFinished { get; }

    public bool IsGzip { get; }

    public long Length { get; }

    /// <summary>How far the latest pass has come, out of <see cref="Length"/>.</summary>
    public long Position => current?.Position ?? 0;

    /// <param name="path">A dash is standard input.</param>
    public static async Task<InputFile> OpenAsync(string path, CancellationToken cancel)
    {
        if (path == "-")
        {
            return await FromPipeAsync(Console.OpenStandardInput(), "standard input", cancel);
        }

        FileStream source = await Task.Run(() => OpenPath(path), cancel).WaitAsync(cancel);
        if (!source.CanSeek)
        {
            return await FromPipeAsync(source, path, cancel);
        }

        return new InputFile(path, StemOf(path), source);
    }

    /// <summary>One of this workbook's sheets, as a file of its own.</summary>
    /// <param name="write">Writes the sheet as text.</param>
    public InputFile OfSheet(string sheet, Action<Stream> write)
    {
        string name = $"{Name}[{Printable.Escape(sheet)}]";
        return new InputFile(name, Stem, WriteTempFile(name, write)) { Sheet = sheet };
    }

    /// <summary>The bytes from their start, unpacked.</summary>
    public Stream Read()
    {
        current = new Window(file.SafeFileHandle, Length, Name);
        return IsGzip ? new GZipStream(current, CompressionMode.Decompress) : current;
    }

    public Stream ReadSeekable() => IsGzip ? CopyToTempFile(Read(), Name) : Read();

    /// <summary>The first unpacked bytes, which are enough to recognise a binary format.</summary>
    public byte[] ReadFirstBytes()
    {
        using Stream stream = Read();
        byte[] bytes = new byte[256];
        int count = stream.ReadAtLeast(bytes, bytes.Length, throwOnEndOfStream: false);
        return bytes[..count];
    }

    public void Dispose() => file.Dispose();

    private static async Task<InputFile> FromPipeAsync(Stream pipe, string name, CancellationToken cancel)
    {
        // A read from a pipe cannot be cancelled, so only the wait for it is.
        FileStream copy = await Task.Run(() => CopyToTempFile(pipe, name), cancel).WaitAsync(cancel);
        return new InputFile(name, stem: null, copy);
    }

    private static string? StemOf(string path)
    {
        if (path.StartsWith("/dev/", StringComparison.Ordinal))
        {
            return null;
        }

        if (path.EndsWith(".gz", StringComparison.OrdinalIgnoreCase))
        {
            path = path[..^".gz".Length];
        }

        return Path.GetFileNameWithoutExtension(path);
    }

    private static FileStream OpenPath(string path)
    {
        try
        {
            return new FileStream(
                path,
                FileMode.Open,
                FileAccess.Read,
                FileShare.ReadWrite | FileShare.Delete,
                bufferSize: 0
            );
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException or ArgumentException)
        {
            throw CannotOpen(path, error);
        }
    }

    private static InputException CannotOpen(string path, Exception error)
    {
        if (Directory.Exists(path))
        {
            return new InputException(
                $"{path} is a folder.",
                $"Name the files in it, such as {Path.Join(path, "*.csv")}."
            );
        }

        if (File.Exists(path))
        {
            return new InputException($"{path} cannot be read: {error.Message}", "Check its permissions.");
        }

        return new InputException($"There is no file '{path}'.", "Check the path. A dash reads standard input.");
    }

    private static FileStream CopyToTempFile(Stream source, string name)
    {
        using (source)
        {
            return WriteTempFile(name, source.CopyTo);
        }
    }

    // The temporary file is unlinked at once, so that nobody else can open it and a kill does not leave it behind.
    private static FileStream WriteTempFile(string name, Action<Stream> write)
    {
        FileStream? copy = null;
        try
        {
            string path = Path.GetTempFileName();
            copy = new FileStream(path, FileMode.Open, FileAccess.ReadWrite, FileShare.None, bufferSize: 0);
            File.Delete(path);
            write(copy);
            copy.Position = 0;
            return copy;
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            copy?.Dispose();
            throw new RunException(
                $"No temporary copy of {name} can be made in {Path.GetTempPath()}: {error.Message}",
                "Set TMPDIR to a folder with room for it."
            );
        }
        catch
        {
            copy?.Dispose();
            throw;
        }
    }

    private sealed class Window(SafeFileHandle file, long length, string name) : Stream
    {
        public override bool CanRead => true;

        public override bool CanSeek => true;

        public override bool CanWrite => false;

        public override long Length => length;

        public override long Position { get; set; }

        public override int Read(byte[] buffer, int offset, int count) => Read(buffer.AsSpan(offset, count));

        public override int Read(Span<byte> buffer)
        {
            buffer = buffer[..(int)Math.Clamp(length - Position, 0, buffer.Length)];
            int count = RandomAccess.Read(file, buffer, Position);
            Position += count;
            if (count > 0 || buffer.IsEmpty)
            {
                return count;
            }

            throw new RunException($"{name} became shorter while it was read.", "Import a copy of it.");
        }

        public override long Seek(long offset, SeekOrigin origin)
        {
            Position = origin switch
            {
                SeekOrigin.Begin => offset,
                SeekOrigin.Current => Position + offset,
                _ => length + offset,
            };
            return Position;
        }

        public override void Flush() { }

        public override void SetLength(long value) => throw new NotSupportedException();

        public override void Write(byte[] buffer, int offset, int count) => throw new NotSupportedException();
    }
}
