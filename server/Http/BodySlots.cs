namespace SciTS.Server.Http;

/// <summary>
/// Bounds the memory of the request bodies in hand. There may be any number of small ones, some of medium size, and one
/// large one.
/// </summary>
internal sealed class BodySlots : IDisposable
{
    /// <summary>A body needs a slot of every class whose size it exceeds.</summary>
    public (int AboveBytes, SemaphoreSlim Free)[] Classes { get; } =
    [(64 << 10, new SemaphoreSlim(16)), (3 << 20, new SemaphoreSlim(1))];

    public void Dispose()
    {
        foreach ((_, SemaphoreSlim free) in Classes)
        {
            free.Dispose();
        }
    }
}
