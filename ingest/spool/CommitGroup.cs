namespace SciTS.Ingest.Spool;

/// <summary>The entries that share one sync.</summary>
internal sealed class CommitGroup
{
    private readonly HashSet<string> sources = [];
    private bool hasNewSensors;

    public List<SpoolEntry> Entries { get; } = [];

    public long Bytes { get; private set; }

    /// <summary>Whether the verdict on an entry depends on this group, which must then be committed first.</summary>
    public bool Affects(SpoolEntry entry, bool bringsNewSensors)
    {
        bool sharesSource = entry.Checkpoint is { } checkpoint && sources.Contains(checkpoint.Source);
        return sharesSource || (bringsNewSensors && hasNewSensors);
    }

    public void Add(SpoolEntry entry, bool bringsNewSensors)
    {
        Entries.Add(entry);
        Bytes += entry.Length;
        hasNewSensors |= bringsNewSensors;
        if (entry.Checkpoint is not null)
        {
            sources.Add(entry.Checkpoint.Source);
        }
    }

    public void Clear()
    {
        Entries.Clear();
        Bytes = 0;
        sources.Clear();
        hasNewSensors = false;
    }
}
