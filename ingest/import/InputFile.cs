using System.IO.Compression;
using Microsoft.Win32.SafeHandles;
using SciTS.Core;

namespace SciTS.Ingest.Import;

/// <summary>
/// A file as long as it was when opened, to be read several times while a logger may add to it or rename it.
/// </summary>
internal sealed class InputFile : IDisposable
{
    private static readonly TimeSpan RestAfter = TimeSpan.FromDays(1);

    private readonly FileStream file;
    private Window? current;

    private InputFile(string name, string? stem, FileStream file)
    {
        Name = name;
        Stem = stem;
        this.file = file;
        Length = file.Length;
        FullPath = stem is null ? null : file.Name;
        Span<byte> magic = stackalloc byte[2];
        IsGzip = RandomAccess.Read(file.SafeFileHandle, magic, 0) == 2 && magic is [0x1F, 0x8B];
        IsAtRest = IsGzip || DateTime.UtcNow - File.GetLastWriteTimeUtc(file.SafeFileHandle) > RestAfter;
    }

    public string Name { get; }

    /// <summary>The name without folder and extensions. A pipe has none.</summary>
    public string? Stem { get; }

    /// <summary>A pipe has none.</summary>
    public string? FullPath { get; private init; }

    /// <summary>Set for a workbook's sheet, which is read as text with tabs.</summary>
    public string? Sheet { get; private init; }

    /// <summary>Whether it is packed or has long been unchanged, so that no logger is writing it.</summary>
    public bool IsAtRest { get; }

    public bool IsGzip { get; }

    public long Length { get; }

    /// <summary>How far the latest reading has come, out of <see cref="Length"/>.</summary>
    public long Position => current?.Position ?? 0;

    /// <param name="path">A dash is standard input.</param>
    public static async Task<InputFile> OpenAsync(string path, CancellationToken cancel)
    {
        string name = path == "-" ? "standard input" : path;
        Stream source =
            path == "-" ? Console.OpenStandardInput() : await Task.Run(() => OpenPath(path), cancel).WaitAsync(cancel);
        if (source is FileStream { CanSeek: true } regular)
        {
            string plain = path.EndsWith(".gz", StringComparison.OrdinalIgnoreCase) ? path[..^3] : path;
            return new InputFile(
                name,
                path.StartsWith("/dev/", StringComparison.Ordinal) ? null : Path.GetFileNameWithoutExtension(plain),
                regular
            );
        }

        // A read from a pipe cannot be cancelled, so only the wait for it is.
        return new InputFile(name, stem: null, await Task.Run(() => CopyAside(source, name), cancel).WaitAsync(cancel));
    }

    /// <summary>One of this workbook's sheets, as a file of its own.</summary>
    /// <param name="write">Writes the sheet as text.</param>
    public InputFile OfSheet(string sheet, Action<Stream> write)
    {
        string name = $"{Name}[{Printable.Escape(sheet)}]";
        return new InputFile(name, Stem, WriteAside(name, write))
        {
            Sheet = sheet,
            FullPath = FullPath is null ? null : $"{FullPath}/{sheet}",
        };
    }

    /// <summary>The bytes from their start, unpacked.</summary>
    public Stream Read()
    {
        current = new Window(file.SafeFileHandle, Length, Name);
        return IsGzip ? new GZipStream(current, CompressionMode.Decompress) : current;
    }

    public Stream ReadSeekable() => IsGzip ? CopyAside(Read(), Name) : Read();

    public void Dispose() => file.Dispose();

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
            throw Directory.Exists(path)
                ? new InputException(
                    $"{path} is a folder.",
                    $"Name the files in it, such as {Path.Join(path, "*.csv")}."
                )
            : File.Exists(path)
                ? new InputException($"{path} cannot be read: {error.Message}", "Check its permissions.")
            : new InputException($"There is no file '{path}'.", "Check the path. A dash reads standard input.");
        }
    }

    private static FileStream CopyAside(Stream source, string name)
    {
        using (source)
        {
            return WriteAside(name, source.CopyTo);
        }
    }

    // The copy loses its name at once, so nobody else can open it and no kill leaves it behind.
    private static FileStream WriteAside(string name, Action<Stream> write)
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

        public override long Seek(long offset, SeekOrigin origin) =>
            Position =
                offset
                + (
                    origin == SeekOrigin.Begin ? 0
                    : origin == SeekOrigin.Current ? Position
                    : length
                );

        public override void Flush() { }

        public override void SetLength(long value) => throw new NotSupportedException();

        public override void Write(byte[] buffer, int offset, int count) => throw new NotSupportedException();
    }
}
