namespace SciTS.Core.Recording;

/// <summary>A delivery that is on the spool's disk.</summary>
/// <param name="Delivery">It is refilled for the next commit, so copy what is to be kept.</param>
/// <param name="Offset">Where its record ends in the spool. It rises from commit to commit.</param>
public readonly record struct Commit(Delivery Delivery, long AcceptedAt, long Offset);

/// <summary>Follows the feed of commits.</summary>
public interface ICommitListener
{
    /// <summary>
    /// Is called in the spool's order, before the sender is answered and before the delivery can reach ClickHouse.
    /// Every writer waits for it, so it must be quick, and it must not throw.
    /// </summary>
    void OnCommit(Commit commit);
}
