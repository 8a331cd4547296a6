using System.Collections.Immutable;
using System.Globalization;

namespace SciTS.Ingest.Spool;

/// <summary>The files of records, each named by the position at which it starts. Only the last is written to.</summary>
internal sealed class Segments(IDisk disk)
{
    private const string Suffix = ".segment";

    private ImmutableSortedSet<long> starts = [.. disk.List().Select(StartOf).OfType<long>()];

    public ImmutableSortedSet<long> Starts => starts;

    public static string NameOf(long start) => $"{start:x16}{Suffix}";

    /// <returns>
    /// The start of the last segment that starts at or before the position, and that of the one after it.
    /// </returns>
    public (long? Start, long? Next) Around(long position)
    {
        ImmutableSortedSet<long> all = starts;
        int found = all.IndexOf(position);
        int next = found >= 0 ? found + 1 : ~found;
        return (next > 0 ? all[next - 1] : null, next < all.Count ? all[next] : null);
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

    /// <summary>Deletes the segments that lie wholly before the position.</summary>
    public void FreeBefore(long position)
    {
        while (starts is { Count: > 1 } all && all[1] <= position)
        {
            disk.Delete(NameOf(all[0]));
            ImmutableInterlocked.Update(ref starts, now => now.Remove(all[0]));
        }
    }

    private static long? StartOf(string name)
    {
        if (
            name.Length == 16 + Suffix.Length
            && name.EndsWith(Suffix, StringComparison.Ordinal)
            && long.TryParse(
                name.AsSpan(0, 16),
                NumberStyles.AllowHexSpecifier,
                CultureInfo.InvariantCulture,
                out long start
            )
        )
        {
            return start;
        }

        return null;
    }
}
