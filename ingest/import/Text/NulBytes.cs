namespace SciTS.Ingest.Import.Text;

/// <summary>A power cut leaves NUL bytes where a logger's last rows should be.</summary>
internal static class NulBytes
{
    /// <summary>
    /// Notes them, and rejects a row that they interrupt. A single one may end a line, as it ends a string in C.
    /// </summary>
    /// <returns>False if it has rejected the row.</returns>
    public static bool LeaveWhole(Reading reading, ReadOnlySpan<char> line)
    {
        if (!line.Contains('\0'))
        {
            return true;
        }

        reading.FoundNulBytes();
        ReadOnlySpan<char> row = line.TrimStart('\0');
        return !(row is [.. var before, '\0'] ? before : row).Contains('\0')
            || reading.Reject("NUL bytes cut it short, as after a power cut");
    }
}
