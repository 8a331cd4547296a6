using System.IO.Hashing;
using System.Runtime.InteropServices;
using System.Text.Json;
using Microsoft.Win32.SafeHandles;
using SciTS.Core;
using SciTS.Core.Files;

namespace SciTS.OpcUa.State;

/// <summary>
/// Keeps a <see cref="RecordingState"/>, which is too large for a checkpoint. Each delivery's changes are appended and
/// synced first, and its checkpoint says how long the file then is. A start reads up to there, so the state is always
/// that of the spool.
/// <code>
/// record: i32 length, u64 xxHash3 of the content, content
/// </code>
/// A file begins with the whole state. When it has grown, the next generation is begun.
/// </summary>
internal sealed class Journal(string folder) : IDisposable
{
    private const int Format = 1;
    private const int HeaderBytes = 12;
    private const long SpareBytes = 16 << 20;

    private readonly MemoryStream record = new();
    private Position end = new(Format, 0, 0, 0);
    private long wholeBytes;
    private SafeFileHandle? file;

    /// <summary>
    /// Whether the last <see cref="Load"/> found the file missing or damaged, so that only a time is known.
    /// </summary>
    public bool WasLost { get; private set; }

    /// <exception cref="InputException">A later version has written it.</exception>
    public RecordingState Load(string? checkpoint)
    {
        if (checkpoint is null)
        {
            return new RecordingState();
        }

        end = JsonSerializer.Deserialize<Position>(checkpoint, JsonSerializerOptions.Web)!;
        if (end.Format != Format)
        {
            throw new InputException(
                $"The journal in {folder} has format {end.Format}, and this SciTS knows {Format}.",
                "Use the SciTS that wrote it."
            );
        }

        try
        {
            return Replay();
        }
        catch (Exception error)
            when (error
                    is FileNotFoundException
                        or DirectoryNotFoundException
                        or EndOfStreamException
                        or InvalidDataException
            )
        {
            WasLost = true;
            return new RecordingState { KnownUntil = end.KnownUntil };
        }
    }

    /// <summary>Makes the next record, in memory.</summary>
    /// <returns>The checkpoint that will stand for it.</returns>
    public string Prepare(RecordingState state)
    {
        // The first record of a run begins a generation too, so nothing that a kill left behind is ever read.
        bool begins = wholeBytes == 0 || end.Length > SpareBytes + (4 * wholeBytes);
        record.SetLength(HeaderBytes);
        record.Position = HeaderBytes;
        StateCodec.Write(new BinaryWriter(record), state, allVariables: begins);
        Span<byte> bytes = record.GetBuffer().AsSpan(0, (int)record.Length);
        MemoryMarshal.Write(bytes, bytes.Length - HeaderBytes);
        MemoryMarshal.Write(bytes[4..], XxHash3.HashToUInt64(bytes[HeaderBytes..]));
        if (begins)
        {
            wholeBytes = bytes.Length;
            end = end with { Generation = end.Generation + 1, Length = 0 };
        }

        end = end with { Length = end.Length + bytes.Length, KnownUntil = state.KnownUntil };
        return JsonSerializer.Serialize(end, JsonSerializerOptions.Web);
    }

    /// <summary>Puts the prepared record on disk. After a failure it may be called again.</summary>
    public void Write()
    {
        long start = end.Length - record.Length;
        if (start == 0)
        {
            // The folder is only for its owner, because the journal has the session's token.
            FileSync.CreateFolder(folder);
            file?.Dispose();
            file = File.OpenHandle(PathOf(end), FileMode.Create, FileAccess.Write);
            FileSync.SyncFolder(folder);
        }

        RandomAccess.Write(file!, record.GetBuffer().AsSpan(0, (int)record.Length), start);
        FileSync.Sync(file!);
    }

    /// <summary>Call it once the record's checkpoint is durable.</summary>
    public void DropEarlierGenerations()
    {
        bool beganGeneration = end.Length == record.Length;
        if (!beganGeneration)
        {
            return;
        }

        foreach (string earlier in Directory.GetFiles(folder, "journal-*").Except([PathOf(end)]))
        {
            File.Delete(earlier);
        }
    }

    public void Dispose()
    {
        file?.Dispose();
        record.Dispose();
    }

    private string PathOf(Position position) => Path.Combine(folder, $"journal-{position.Generation}");

    private RecordingState Replay()
    {
        var state = new RecordingState();
        using var records = new BinaryReader(File.OpenRead(PathOf(end)));
        while (records.BaseStream.Position < end.Length)
        {
            int length = records.ReadInt32();
            ulong hash = records.ReadUInt64();
            long left = Math.Max(0, end.Length - records.BaseStream.Position);
            byte[] content = records.ReadBytes((int)Math.Clamp(length, 0, left));
            if (XxHash3.HashToUInt64(content) != hash)
            {
                throw new InvalidDataException();
            }

            StateCodec.Read(new BinaryReader(new MemoryStream(content)), state);
        }

        foreach (PendingGap pending in state.Variables.SelectMany(variable => variable.PendingGaps))
        {
            state.PendingGaps++;
            pending.Loss.Outage?.PendingGaps += 1;
        }

        return state;
    }

    /// <param name="KnownUntil">It is used if the file is lost.</param>
    private sealed record Position(int Format, long Generation, long Length, long KnownUntil);
}
