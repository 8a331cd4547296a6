namespace SciTS.Core;

public static class TimeLimits
{
    /// <summary>A source that is cancelled with this token, or when the time is up.</summary>
    public static CancellationTokenSource OrAfter(this CancellationToken cancel, TimeSpan limit)
    {
        var source = CancellationTokenSource.CreateLinkedTokenSource(cancel);
        source.CancelAfter(limit);
        return source;
    }
}
