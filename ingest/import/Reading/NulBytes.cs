namespace SciTS.Ingest.Import.Reading;

/// <summary>A power cut leaves NUL bytes where a logger's last rows should be.</summary>
internal static class NulBytes
{
    /// <summary>
    /// Notes NUL bytes, and rejects a row that they interrupt. One at the end is accepted, as C strings end with it.
    /// </summary>
    /// <returns>False if it has rejected the row.</returns>
    public static bool Accepts(ReadContext context, ReadOnlySpan<char> line)
    {
        if (!line.Contains('\0'))
        {
            return true;
        }

        context.FoundNulBytes();
        ReadOnlySpan<char> row = line.TrimStart('\0');
        if (row.EndsWith('\0'))
        {
            row = row[..^1];
        }

        if (row.Contains('\0'))
        {
            return context.Reject("NUL bytes cut it short, as after a power cut");
        }

        return true;
    }
}
