using SciTS.Core.Recording;

namespace SciTS.Store.Corrections;

/// <summary>Makes a block wait if it has samples where a correction is at work. Other blocks pass.</summary>
public sealed class FencedWriter(IShardWriter shard) : IShardWriter
{
    private Block? waiting;

    /// <summary>May be set only while the drain is paused, and has no unfinished block.</summary>
    public Fence? Fence { get; set; }

    public string? Failure => shard.Failure;

    public Task<IReadOnlyList<Guid>> ConnectAsync(CancellationToken cancel) => shard.ConnectAsync(cancel);

    public void Load(Block block) => waiting = block;

    public async Task<BlockResult> WriteAsync(Action<RefusedRows> setAside, CancellationToken cancel)
    {
        if (waiting is not null)
        {
            if (Fence is not null)
            {
                await Fence.PassAsync(waiting.Delivery.Samples, cancel);
            }

            shard.Load(waiting);
            waiting = null;
        }

        return await shard.WriteAsync(setAside, cancel);
    }

    public void ReportSuccess() => shard.ReportSuccess();

    public void ReportFailure(Exception failure) => shard.ReportFailure(failure);
}
