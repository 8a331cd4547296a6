namespace SciTS.Ingest.Import.Reading;

/// <summary>Tracks the order of one series' local times, which shows where the clocks were set back.</summary>
internal sealed class RowOrder
{
    public long? Previous { get; set; }

    public long Step { get; set; }

    /// <summary>In the repeated hour, 1 for its first occurrence and 2 for its second.</summary>
    public int Occurrence { get; set; }
}
