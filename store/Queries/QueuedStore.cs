using SciTS.Core.ClickHouse;
using SciTS.Store.Memory;

namespace SciTS.Store.Queries;

/// <summary>
/// The store as one request sees it. The request takes a turn when it first needs ClickHouse, so one that is answered
/// from memory waits for nobody.
/// </summary>
public sealed class QueuedStore(IReadableStore store, Turns turns) : IReadableStore, IDisposable
{
    private readonly Lock gate = new();
    private Task<Turn>? turn;
    private bool hasLeft;

    public IReadOnlyDictionary<Tier, TimeSpan> Retention => store.Retention;

    public StoreMemory Memory => store.Memory;

    public long MaxResultRows => store.MaxResultRows;

    public bool Knows(string name) => store.Knows(name);

    public async Task<ClickHouseSession> OpenAsync(bool fresh, ICollection<string> notes, CancellationToken cancel)
    {
        await WaitForTurnAsync(cancel);
        return await store.OpenAsync(fresh, notes, cancel);
    }

    public Task WaitForTurnAsync(CancellationToken cancel)
    {
        lock (gate)
        {
            return hasLeft ? Task.CompletedTask : turn ??= turns.TakeAsync(cancel);
        }
    }

    /// <summary>Gives the turn back. A request that goes on after this is limited by other means, and takes none again.</summary>
    public void Dispose()
    {
        lock (gate)
        {
            hasLeft = true;

            // A failed request may leave a statement behind that still waits for the turn.
            _ = turn?.ContinueWith(
                taken => taken.Result.Dispose(),
                CancellationToken.None,
                TaskContinuationOptions.OnlyOnRanToCompletion | TaskContinuationOptions.ExecuteSynchronously,
                TaskScheduler.Default
            );
        }
    }
}
