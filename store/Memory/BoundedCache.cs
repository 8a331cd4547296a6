using System.Diagnostics.CodeAnalysis;

namespace SciTS.Store.Memory;

/// <summary>
/// Keeps what was used lately, within a size. When half of that is full of new entries, those that have not been used
/// meanwhile are dropped. Any thread may use it.
/// </summary>
internal sealed class BoundedCache<TKey, TValue>(long maxBytes, Func<TValue, long> bytesOf)
    where TKey : notnull
{
    private readonly Lock access = new();
    private Dictionary<TKey, TValue> young = [];
    private Dictionary<TKey, TValue> old = [];
    private long youngBytes;

    public bool TryGet(TKey key, [MaybeNullWhen(false)] out TValue value)
    {
        lock (access)
        {
            if (young.TryGetValue(key, out value))
            {
                return true;
            }

            if (!old.TryGetValue(key, out value))
            {
                return false;
            }

            Set(key, value);
            return true;
        }
    }

    public void Set(TKey key, TValue value)
    {
        long bytes = bytesOf(value);
        if (bytes > maxBytes / 2)
        {
            return;
        }

        lock (access)
        {
            old.Remove(key);
            if (young.Remove(key, out TValue? replaced))
            {
                youngBytes -= bytesOf(replaced);
            }

            if (youngBytes + bytes > maxBytes / 2)
            {
                old = young;
                young = [];
                youngBytes = 0;
            }

            young.Add(key, value);
            youngBytes += bytes;
        }
    }
}
