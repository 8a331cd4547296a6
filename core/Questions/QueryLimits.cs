namespace SciTS.Core.Questions;

/// <summary>
/// The fixed limits of reading, which keep the server's memory small. Those on rows and time are in the settings.
/// </summary>
public static class QueryLimits
{
    public const int Sensors = 250_000;

    /// <summary>The length of the names of all of one query's sensors.</summary>
    public const int NameCharacters = 16 << 20;

    /// <summary>The size of a JSON body.</summary>
    public const int BodyBytes = 16 << 20;

    /// <summary>Each glob may go through all names. Plain names do not, and do not count.</summary>
    public const int Globs = 1000;

    public const int GlobCharacters = 4096;

    /// <summary>The number of lines in one plot.</summary>
    public const int PlottedSensors = 100;

    public const int WideColumns = 1000;

    /// <summary>The rows of the answers that are sorted in memory: gaps, excursions and times in states.</summary>
    public const int RowsInMemory = 1_000_000;

    /// <summary>The edges of buckets in a time zone are listed in the statement.</summary>
    public const int LocalBuckets = 250_000;

    /// <summary>Those that ask ClickHouse and have not become downloads.</summary>
    public const int ConcurrentQueries = 12;

    /// <summary>Each may hold a statement open in ClickHouse for as long as its client takes.</summary>
    public const int ConcurrentDownloads = 16;

    public static readonly TimeSpan QueueTimeout = TimeSpan.FromSeconds(30);
}
