using SciTS.Core.Recording;

namespace SciTS.Ingest.Spool;

/// <summary>Shows each record that has been synced to those who follow the spool.</summary>
internal sealed class CommitFeed
{
    // The sender's own delivery is back in its pool by now, so the record is decoded again.
    private readonly Delivery delivery = new();
    private ICommitListener[] listeners = [];

    /// <summary>Is to be called before anything is written.</summary>
    public void Subscribe(ICommitListener listener) => listeners = [.. listeners, listener];

    /// <param name="offset">Where the entry's record ends.</param>
    public void Publish(SpoolEntry entry, long offset)
    {
        if (listeners.Length == 0)
        {
            return;
        }

        DeliveryCodec.Decode(entry.Content, delivery);
        foreach (ICommitListener listener in listeners)
        {
            listener.OnCommit(new Commit(delivery, entry.Header.AcceptedAt, offset));
        }

        delivery.Clear();
    }
}
