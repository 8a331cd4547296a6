using SciTS.Ingest.Spool;

namespace SciTS.TestSupport;

/// <summary>
/// A disk in memory that tears writes, fills up, fails, and at a power cut forgets what was not synced.
/// </summary>
internal sealed class FaultyDisk(Random random) : IDisk
{
    private const int Sector = 32;

    private readonly Lock gate = new();
    private Dictionary<string, Content> names = [];
    private Dictionary<string, Content> syncedNames = [];

    public string Folder => "spool";

    /// <summary>How many more changes work.</summary>
    public int FailsAfter { get; set; } = int.MaxValue;

    /// <summary>How many changes then fail.</summary>
    public int FailsFor { get; set; }

    public long Capacity { get; set; } = long.MaxValue;

    /// <summary>What it says has nothing to do with <see cref="Capacity"/>, as with a quota.</summary>
    public long FreeBytes { get; set; } = 1L << 40;

    /// <summary>For proving that the tests notice a missing sync.</summary>
    public Func<string, bool> IgnoresSyncOf { get; init; } = _ => false;

    /// <summary>Reads that touch this page of any file fail.</summary>
    public long BadPage { get; set; } = -1;

    public Action OnSync { get; set; } = () => { };

    public byte[] this[string name]
    {
        get => names[name].Bytes;
        set => names[name].Synced = names[name].Bytes = value;
    }

    public void Heal()
    {
        FailsAfter = int.MaxValue;
        Capacity = long.MaxValue;
    }

    /// <summary>Each name and each sector that was not synced ends up old or new, by chance.</summary>
    public void CutPower()
    {
        names = names
            .Keys.Union(syncedNames.Keys)
            .Select(name => (name, (random.Next(2) == 0 ? names : syncedNames).GetValueOrDefault(name)))
            .Where(file => file.Item2 is not null)
            .ToDictionary(file => file.name, file => new Content { Bytes = Torn(file.Item2!) });
        foreach (Content content in names.Values.ToList())
        {
            content.Synced = content.Bytes;
        }

        syncedNames = new(names);
    }

    public (long Free, long Total) Space() => (FreeBytes, 1L << 41);

    public IReadOnlyList<string> List()
    {
        lock (gate)
        {
            return [.. names.Keys];
        }
    }

    public IDiskFile Open(string name, FileMode mode)
    {
        lock (gate)
        {
            if (mode != FileMode.Open)
            {
                Change(() => names.TryAdd(name, new Content()));
                if (mode == FileMode.Create)
                {
                    names[name].Bytes = [];
                }
            }

            return new OpenFile(this, name, names.GetValueOrDefault(name) ?? throw new FileNotFoundException(name));
        }
    }

    public void Rename(string from, string to) =>
        Change(() =>
        {
            names[to] = names[from];
            names.Remove(from);
        });

    public void Delete(string name) => Change(() => names.Remove(name));

    public void SyncFolder() =>
        Change(() =>
        {
            if (!IgnoresSyncOf(Folder))
            {
                syncedNames = new(names);
            }
        });

    private static byte[] Resized(byte[] bytes, long length)
    {
        byte[] copy = new byte[length];
        bytes.AsSpan(0, (int)Math.Min(length, bytes.Length)).CopyTo(copy);
        return copy;
    }

    private byte[] Torn(Content content)
    {
        int shorter = Math.Min(content.Bytes.Length, content.Synced.Length);
        int longer = Math.Max(content.Bytes.Length, content.Synced.Length);
        int length = random.Next(3) switch
        {
            0 => content.Bytes.Length,
            1 => content.Synced.Length,
            _ => random.Next(shorter, longer + 1),
        };
        byte[] old = Resized(content.Synced, length);
        byte[] fresh = Resized(content.Bytes, length);
        int lostInTen = random.Next(3) * 2;
        for (int start = 0; start < length; start += Sector)
        {
            if (random.Next(10) >= lostInTen)
            {
                fresh.AsSpan(start, Math.Min(Sector, length - start)).CopyTo(old.AsSpan(start));
            }
        }

        return old;
    }

    // A call that fails may still have had its effect.
    private void Change(Action whole, Action? part = null)
    {
        lock (gate)
        {
            if (FailsAfter-- > 0)
            {
                whole();
                return;
            }

            FailsAfter = --FailsFor > 0 ? 0 : int.MaxValue;
            (random.Next(3) == 0 ? whole : part)?.Invoke();
            throw new IOException("Input/output error", 5);
        }
    }

    private sealed class Content
    {
        public byte[] Bytes { get; set; } = [];

        public byte[] Synced { get; set; } = [];
    }

    private sealed class OpenFile(FaultyDisk disk, string name, Content content) : IDiskFile
    {
        public long Length => content.Bytes.Length;

        public int Read(Span<byte> buffer, long offset)
        {
            if (disk.BadPage >= offset / 4096 && disk.BadPage <= (offset + buffer.Length - 1) / 4096)
            {
                throw new IOException("Input/output error", Disk.InputOutputError);
            }

            ReadOnlySpan<byte> rest = content.Bytes.AsSpan((int)Math.Min(offset, content.Bytes.Length));
            rest[..Math.Min(rest.Length, buffer.Length)].CopyTo(buffer);
            return Math.Min(rest.Length, buffer.Length);
        }

        public void Write(ReadOnlySpan<byte> bytes, long offset)
        {
            byte[] data = bytes.ToArray();
            void Put(int count)
            {
                byte[] changed = Resized(content.Bytes, Math.Max(Length, offset + count));
                data.AsSpan(0, count).CopyTo(changed.AsSpan((int)offset));
                content.Bytes = changed;
            }

            disk.Change(
                () =>
                {
                    long room = Math.Max(0, disk.Capacity - disk.names.Values.Sum(file => (long)file.Bytes.Length));
                    Put((int)Math.Min(data.Length, room));
                    _ = room >= data.Length ? 0 : throw new IOException("No space left on device", Disk.NoSpace);
                },
                () => Put(data.Length / 2)
            );
        }

        public void Truncate(long length) => disk.Change(() => content.Bytes = Resized(content.Bytes, length));

        public void Sync()
        {
            disk.OnSync();
            disk.Change(() =>
            {
                if (!disk.IgnoresSyncOf(name))
                {
                    content.Synced = content.Bytes;
                }
            });
        }

        public void Dispose() { }
    }
}
