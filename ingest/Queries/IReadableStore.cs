using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Queries;

/// <summary>What a query needs of the store.</summary>
internal interface IReadableStore
{
    /// <summary>A tier that is not named keeps everything.</summary>
    IReadOnlyDictionary<Tier, TimeSpan> Retention { get; }

    TimeSpan QueryTime { get; }

    long ResultRows { get; }

    /// <summary>Null while every shard takes writes.</summary>
    string? Trouble { get; }

    /// <summary>
    /// Whether a sensor has exactly this name. It does not ask ClickHouse, and counts those that are still in the
    /// spool.
    /// </summary>
    bool Knows(string name);

    /// <summary>
    /// A shared, read-only session on the store's database, which ends a statement after <see cref="QueryTime"/>.
    /// </summary>
    /// <param name="fresh">Waits a few seconds for what has been acknowledged to be in it.</param>
    /// <param name="notes">Gets a sentence if an answer may lack acknowledged samples.</param>
    /// <exception cref="RefusedException">ClickHouse is away.</exception>
    Task<ClickHouseSession> OpenAsync(bool fresh, ICollection<string> notes, CancellationToken cancel);
}
