namespace SciTS.OpcUa.Protocol;

/// <summary>
/// How many operations a server takes in one request of a service. It shrinks when the server refuses, and outlasts a
/// session.
/// </summary>
internal sealed class RequestSize
{
    /// <summary>More would keep a slow server from its other work for too long.</summary>
    public const int Largest = 1000;

    // The link may have been at fault, and not the request.
    private const int MinAfterTimeout = 25;

    // open62541 ends the connection over a reply that it cannot decode. Each item of such a request has the size of the
    // next one that it may be in, so the search for the one at fault goes on over reconnections. That one ends at 0,
    // and is not asked for again.
    private readonly Dictionary<object, int> suspects = [];

    public int Max { get; private set; } = Largest;

    /// <param name="advertised">0 for no limit.</param>
    public void LimitTo(uint advertised)
    {
        if (advertised != 0)
        {
            Max = (int)Math.Min(Max, advertised);
        }
    }

    /// <summary>
    /// Asks in as many requests as it takes. Where a request fails, it is halved until the items at fault are found.
    /// </summary>
    /// <param name="failed">Makes the result of such an item from the server's status.</param>
    public async Task<List<TResult>> InPartsAsync<TItem, TResult>(
        IReadOnlyList<TItem> items,
        Func<TItem[], Task<TResult[]>> call,
        Func<uint, TResult> failed
    )
        where TItem : notnull
    {
        List<TResult> results = new(items.Count);
        int size = Max;
        while (results.Count < items.Count)
        {
            TItem[] part = WithFewSuspects([.. items.Skip(results.Count).Take(Math.Min(size, Max))]);
            if (part.Length == 0)
            {
                results.Add(failed(StatusCodes.BadDecodingError));
                continue;
            }
            try
            {
                TResult[] answered = await call(part);
                if (answered.Length != part.Length)
                {
                    throw new ServiceException(StatusCodes.BadUnknownResponse);
                }

                results.AddRange(answered);
                size = Math.Min(2 * size, Largest);
                if (suspects.Count > 0)
                {
                    foreach (TItem item in part)
                    {
                        suspects.Remove(item);
                    }
                }
            }
            catch (ServiceException refusal) when (refusal.Status == StatusCodes.BadDecodingError)
            {
                foreach (TItem item in part)
                {
                    suspects[item] = part.Length / 2;
                }
            }
            catch (ServiceException refusal) when (part.Length == 1 || ConcernsAll(refusal.Status))
            {
                results.AddRange(part.Select(_ => failed(refusal.Status)));
            }
            catch (ServiceException refusal)
            {
                size = part.Length / 2;
                if (refusal.Status == StatusCodes.BadTooManyOperations)
                {
                    Max = Math.Min(Max, size);
                }
            }
            catch (ConnectionException end) when (StatusCodes.IsAboutSize(end.Status))
            {
                int smallest = end.Status == StatusCodes.BadTimeout ? MinAfterTimeout : 1;
                Max = Math.Min(Max, Math.Max(smallest, part.Length / 2));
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

    private TItem[] WithFewSuspects<TItem>(TItem[] part)
        where TItem : notnull
    {
        if (suspects.Count == 0)
        {
            return part;
        }

        int room = part.Length;
        for (int count = 0; count < part.Length; count++)
        {
            room = Math.Min(room, suspects.GetValueOrDefault(part[count], room));
            if (count >= room)
            {
                return part[..count];
            }
        }

        return part;
    }
}

internal sealed class RequestSizes
{
    public RequestSize Values { get; } = new();

    public RequestSize Attributes { get; } = new();

    public RequestSize Browse { get; } = new();

    public RequestSize Items { get; } = new();

    public RequestSize History { get; } = new();
}
