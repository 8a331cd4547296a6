using System.Text;
using Microsoft.Win32.SafeHandles;
using SciTS.Client.Formats;
using SciTS.Core;

namespace SciTS.Client;

/// <summary>A terminal, a pipe, or a file that gets its name only when the answer is complete.</summary>
internal sealed class AnswerOutput : IDisposable
{
    private const int BrokenPipe = 32;

    private readonly Stream stream;
    private readonly Decoder? forTerminal;
    private readonly (string Draft, string Final)? names;

    private AnswerOutput(Stream stream, Decoder? forTerminal = null, (string, string)? names = null)
    {
        this.stream = stream;
        this.forTerminal = forTerminal;
        this.names = names;
    }

    /// <param name="file">Null or a dash for standard output.</param>
    public static AnswerOutput Open(string? file, AnswerFormat format)
    {
        if (file is not (null or "-" or "/dev/stdout"))
        {
            return OpenFile(file);
        }

        if (!Console.IsOutputRedirected)
        {
            if (format == AnswerFormat.Parquet)
            {
                throw new InputException(
                    "Parquet is not text, and is not written to a terminal.",
                    "Add --output FILE, or redirect the output."
                );
            }

            return new AnswerOutput(Console.OpenStandardOutput(), Encoding.UTF8.GetDecoder());
        }

        // The console's stream hides that a pipe is closed, and a file stream does not move the position that a shell
        // shares.
        var direct = new FileStream(new SafeFileHandle(1, ownsHandle: false), FileAccess.Write, bufferSize: 0);
        return new AnswerOutput(direct.CanSeek ? Console.OpenStandardOutput() : direct);
    }

    /// <returns>False if the reader has had enough, as <c>head</c> does.</returns>
    public bool TryWrite(ReadOnlySpan<byte> bytes)
    {
        try
        {
            stream.Write(forTerminal is null ? bytes : WithoutControls(bytes, forTerminal));
            return true;
        }
        catch (IOException error) when (error.HResult == BrokenPipe)
        {
            return false;
        }
    }

    public void Complete()
    {
        if (names is var (draft, final))
        {
            File.Move(draft, final, overwrite: true);
        }
    }

    public void Dispose()
    {
        stream.Dispose();
        if (names is var (draft, _))
        {
            File.Delete(draft);
        }
    }

    private static AnswerOutput OpenFile(string file)
    {
        try
        {
            // A device or a named pipe must be written to, and not replaced.
            if (Path.Exists(file))
            {
                var present = new FileStream(file, FileMode.Open, FileAccess.Write, FileShare.ReadWrite, bufferSize: 0);
                file = File.ResolveLinkTarget(Path.GetFullPath(file), returnFinalTarget: true)?.FullName ?? file;
                if (!present.CanSeek || Path.GetDirectoryName(Path.GetFullPath(file)) == "/dev")
                {
                    return new AnswerOutput(present);
                }

                present.Dispose();
            }

            string draft = $"{file}.{Environment.ProcessId}.part";
            return new AnswerOutput(
                new FileStream(draft, FileMode.Create, FileAccess.Write, FileShare.None, bufferSize: 0),
                names: (draft, file)
            );
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            string cause = error.Message;
            if (Directory.Exists(file))
            {
                cause = "It is a folder.";
            }
            else if (error is DirectoryNotFoundException)
            {
                cause = "Its folder does not exist.";
            }

            throw new InputException(
                $"{file} cannot be written: {cause}",
                "Name a file in a folder that you may write to."
            );
        }
    }

    private static byte[] WithoutControls(ReadOnlySpan<byte> bytes, Decoder decoder)
    {
        char[] text = new char[Encoding.UTF8.GetMaxCharCount(bytes.Length)];
        string[] lines = new string(text, 0, decoder.GetChars(bytes, text, flush: false)).Split('\n');
        return Encoding.UTF8.GetBytes(string.Join('\n', lines.Select(Printable.Escape)));
    }
}
