namespace SciTS.Ingest.Spool;

/// <summary>
/// The spool's folder. A crash may undo anything that was not synced: a file's content by <see cref="IDiskFile.Sync"/>,
/// and its name by <see cref="SyncFolder"/>. Tests put a disk here that does so.
/// </summary>
internal interface IDisk
{
    string Folder { get; }

    (long Free, long Total) Space();

    IReadOnlyList<string> List();

    IDiskFile Open(string name, FileMode mode);

    void Rename(string from, string to);

    void Delete(string name);

    void SyncFolder();
}

internal interface IDiskFile : IDisposable
{
    long Length { get; }

    /// <returns>Less than the buffer's length only at the end of the file.</returns>
    int Read(Span<byte> buffer, long offset);

    void Write(ReadOnlySpan<byte> bytes, long offset);

    void Truncate(long length);

    void Sync();
}
