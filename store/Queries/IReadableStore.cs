using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Store.Memory;

namespace SciTS.Store.Queries;

/// <summary>What a query needs of the running server.</summary>
public interface IReadableStore
{
    /// <summary>How long each tier is kept. A tier that is not named keeps everything.</summary>
    IReadOnlyDictionary<Tier, TimeSpan> Retention { get; }

    long MaxResultRows { get; }

    StoreMemory Memory { get; }

    /// <summary>
    /// Whether a sensor has exactly this name. It does not ask ClickHouse, and counts sensors that are still in the
    /// spool.
    /// </summary>
    bool Knows(string name);

    /// <summary>Is called before work that takes much time or memory, of which only so much may run at once.</summary>
    Task WaitForTurnAsync(CancellationToken cancel) => Task.CompletedTask;

    /// <summary>Gives a shared, read-only session on the store's database.</summary>
    /// <param name="fresh">Whether to wait a few seconds for what has been acknowledged to be in it.</param>
    /// <param name="notes">Gets a sentence if an answer may lack acknowledged samples.</param>
    /// <exception cref="RefusedException">ClickHouse is away.</exception>
    Task<ClickHouseSession> OpenAsync(bool fresh, ICollection<string> notes, CancellationToken cancel);
}
