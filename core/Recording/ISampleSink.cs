namespace SciTS.Core.Recording;

/// <summary>Where every source's data goes.</summary>
public interface ISampleSink
{
    /// <summary>
    /// Returns when the delivery is on disk; the caller may then refill it. Repeating the delivery that set a source's
    /// current checkpoint stores nothing.
    /// </summary>
    /// <exception cref="RefusedException">Nothing was stored.</exception>
    Task WriteAsync(Delivery delivery, CancellationToken cancel);

    /// <summary>The value of the source's last durable checkpoint.</summary>
    Task<string?> CheckpointAsync(string source, CancellationToken cancel);
}
