using System.Collections.Immutable;
using System.Globalization;

namespace SciTS.Ingest.Spool;

/// <summary>The files of records, each named by the offset at which it starts. Only the last is written to.</summary>
internal sealed class Segments(IDisk disk)
{
    private const string Suffix = ".segment";
    private const int NameDigits = 16;

    private ImmutableSortedSet<long> starts = [.. disk.List().Select(StartOf).OfType<long>()];

    public ImmutableSortedSet<long> Starts => starts;

    public static string NameOf(long start) => $"{start:x16}{Suffix}";

    /// <returns>
    /// The start of the last segment that starts at or before the offset, and that of the one after it.
    /// </returns>
    public (long? Start, long? Next) Around(long offset)
    {
        ImmutableSortedSet<long> all = starts;
        int found = all.IndexOf(offset);
        int next = found >= 0 ? found + 1 : ~found;
        long? start = next > 0 ? all[next - 1] : null;
        long? nextStart = next < all.Count ? all[next] : null;
        return (start, nextStart);
    }

    public IDiskFile Create(long start)
    {
        IDiskFile file = disk.Open(NameOf(start), FileMode.OpenOrCreate);
        ImmutableInterlocked.Update(ref starts, all => all.Add(start));
        try
        {
            disk.SyncFolder();
            return file;
        }
        catch
        {
            file.Dispose();
            throw;
        }
    }

    /// <summary>Deletes the segments that lie wholly before the offset.</summary>
    public void FreeBefore(long offset)
    {
        while (starts is { Count: > 1 } all && all[1] <= offset)
        {
            disk.Delete(NameOf(all[0]));
            ImmutableInterlocked.Update(ref starts, now => now.Remove(all[0]));
        }
    }

    private static long? StartOf(string name)
    {
        if (name.Length != NameDigits + Suffix.Length || !name.EndsWith(Suffix, StringComparison.Ordinal))
        {
            return null;
        }

        ReadOnlySpan<char> digits = name.AsSpan(0, NameDigits);
        bool isNumber = long.TryParse(
            digits,
            NumberStyles.AllowHexSpecifier,
            CultureInfo.InvariantCulture,
            out long start
        );
        return isNumber ? start : null;
    }
}
