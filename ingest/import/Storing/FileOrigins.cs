using System.IO.Hashing;
using System.Text;
using SciTS.Core;
using SciTS.Ingest.Import.Scanning;

namespace SciTS.Ingest.Import.Storing;

/// <summary>
/// An origin has the hash of a file's samples in its upper 48 bits, and that of its name in the lower 16. The samples
/// recognise a copy. The name tells a log that has grown from another export that begins with the same rows.
/// </summary>
internal static class FileOrigins
{
    private const ulong NameMask = 0xFFFF;

    /// <returns>Never zero, which is the origin of samples that come from no file.</returns>
    public static ulong Of(SampleFile file, FileSummary summary) => (summary.Hash & ~NameMask) | NameBitsOf(file);

    /// <summary>
    /// Chooses the imports of this file under any name, and those of its shorter versions under the same names.
    /// </summary>
    public static List<ulong> Choose(
        List<ulong> stored,
        SampleFile file,
        FileSummary summary,
        Action<long> progress,
        CancellationToken cancel
    )
    {
        IEnumerable<ulong> ofWholeFile = stored.Where(origin => (origin & ~NameMask) == (summary.Hash & ~NameMask));
        HashSet<ulong> names = [NameBitsOf(file), .. ofWholeFile.Select(origin => origin & NameMask)];
        ILookup<ulong, ulong> bySamples = stored
            .Where(origin => names.Contains(origin & NameMask))
            .ToLookup(origin => origin & ~NameMask);

        List<ulong> chosen = [];
        ulong hash = 0;
        foreach (SampleBatch samples in file.Read(progress, cancel).Select(batch => batch.Samples))
        {
            for (int row = 0; row < samples.Count; row++)
            {
                hash = SampleHash.Chain(hash, samples, row);
                chosen.AddRange(bySamples[hash & ~NameMask]);
            }
        }

        return chosen;
    }

    private static ulong NameBitsOf(SampleFile file) =>
        1 + (XxHash3.HashToUInt64(Encoding.UTF8.GetBytes(Path.GetFileName(file.Name))) % NameMask);
}
