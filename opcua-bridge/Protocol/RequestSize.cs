namespace SciTS.OpcUa.Protocol;

/// <summary>How many operations a server takes in one request of a service. It shrinks when the server refuses, and outlasts a session.</summary>
internal sealed class RequestSize
{
    /// <summary>More would keep a slow server from its other work for too long.</summary>
    public const int Largest = 1000;

    public int Most { get; private set; } = Largest;

    /// <param name="advertised">0 for no limit.</param>
    public void LimitTo(uint advertised) => Most = advertised == 0 ? Most : (int)Math.Min(Most, advertised);

    /// <summary>Asks in as many requests as it takes. Where a request fails, it is halved until the items at fault are found.</summary>
    /// <param name="failed">Makes the result of such an item from the server's status.</param>
    public async Task<List<TResult>> InPartsAsync<TItem, TResult>(
        IReadOnlyList<TItem> items,
        Func<TItem[], Task<TResult[]>> call,
        Func<uint, TResult> failed
    )
    {
        List<TResult> results = new(items.Count);
        for (int size = Most; results.Count < items.Count; )
        {
            TItem[] part = [.. items.Skip(results.Count).Take(Math.Min(size, Most))];
            try
            {
                TResult[] answered = await call(part);
                results.AddRange(answered.Length == part.Length ? answered : throw new ServiceException(StatusCodes.BadUnknownResponse));
                size = Math.Min(2 * size, Largest);
            }
            catch (ServiceException refusal) when (part.Length == 1 || ConcernsAll(refusal.Status))
            {
                results.AddRange(part.Select(_ => failed(refusal.Status)));
            }
            catch (ServiceException refusal)
            {
                size = part.Length / 2;
                Most = refusal.Status == StatusCodes.BadTooManyOperations ? Math.Min(Most, size) : Most;
            }
            catch (ConnectionException end) when (IsForSize(end.Status))
            {
                Most = Math.Max(1, part.Length / 2);
                throw;
            }
        }

        return results;
    }

    private static bool ConcernsAll(uint status) =>
        status
            is StatusCodes.BadServiceUnsupported
                or StatusCodes.BadNotSupported
                or StatusCodes.BadNotImplemented
                or StatusCodes.BadSubscriptionIdInvalid;

    private static bool IsForSize(uint status) =>
        status
            is StatusCodes.BadTcpMessageTooLarge
                or StatusCodes.BadRequestTooLarge
                or StatusCodes.BadResponseTooLarge
                or StatusCodes.BadEncodingLimitsExceeded;
}

internal sealed class RequestSizes
{
    public RequestSize Read { get; } = new();

    public RequestSize Browse { get; } = new();

    public RequestSize Items { get; } = new();

    public RequestSize History { get; } = new();
}
