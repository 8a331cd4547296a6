using System.Buffers;
using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Text;
using SciTS.Core;

namespace SciTS.OpcUa.Protocol;

/// <summary>The ids of the requests' binary encodings.</summary>
internal enum Service : uint
{
    GetEndpoints = 428,
    CreateSession = 461,
    ActivateSession = 467,
    CloseSession = 473,
    Browse = 527,
    BrowseNext = 533,
    Read = 631,
    HistoryRead = 664,
    CreateMonitoredItems = 751,
    DeleteMonitoredItems = 781,
    CreateSubscription = 787,
    ModifySubscription = 793,
    Publish = 826,
    Republish = 832,
    TransferSubscriptions = 841,
    DeleteSubscriptions = 847,
}

/// <param name="Certificate">DER, like the key.</param>
internal sealed record KeyPair(byte[] Certificate, byte[] Key);

/// <param name="Endpoint">An encoded EndpointDescription, whose certificate has been checked.</param>
/// <param name="Timeout">How long the server may be silent.</param>
/// <param name="Application">Our keys, where the channel is secured.</param>
internal sealed record ConnectionOptions(string Url, byte[] Endpoint, TimeSpan Timeout, KeyPair? Application = null);

/// <summary>
/// A reply, read up to the end of its header. Disposing it lets its buffer be used again, which is worth it for large
/// ones.
/// </summary>
internal sealed class Reply : IDisposable
{
    private readonly byte[] buffer;

    public Reply(ReadOnlySpan<byte> encoded)
    {
        buffer = ArrayPool<byte>.Shared.Rent(encoded.Length);
        encoded.CopyTo(buffer);
        Body = new UaReader(new ArraySegment<byte>(buffer, 0, encoded.Length));
        SentAt = Body.ResponseHeader();
    }

    public UaReader Body { get; }

    /// <summary>By the server's clock, or 0.</summary>
    public long SentAt { get; }

    public long ReceivedAt { get; } = Timestamps.Now;

    public void Dispose() => ArrayPool<byte>.Shared.Return(buffer);
}

/// <summary>One channel to a server, on its <see cref="EventLoop"/>'s thread. Once it has failed it stays so.</summary>
internal sealed class Connection : IDisposable
{
    // A silent link is noticed sooner than this. It is for one request that is never answered while others are.
    private static readonly TimeSpan RequestLimit = TimeSpan.FromMinutes(2);
    private static readonly TimeSpan PublishLimit = TimeSpan.FromDays(1);
    private static readonly TimeSpan MaxTurn = TimeSpan.FromMilliseconds(100);

    private readonly Dictionary<uint, TaskCompletionSource<Reply>> waiting = [];
    private readonly TaskCompletionSource connected = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly TimeSpan timeout;
    private readonly CancellationToken cancel;
    private GCHandle<Connection> self;
    private nint client;
    private ConnectionException? failure;
    private TimeSpan silence;
    private bool isAbandoned;

    // open62541 closes the channel after such a reply, and gives no reason then.
    private bool lastReplyWasMalformed;

    private Connection(TimeSpan timeout, CancellationToken cancel)
    {
        this.timeout = timeout;
        this.cancel = cancel;
        self = new(this);
    }

    /// <summary>The token of the session that the requests belong to. It is a secret.</summary>
    public NodeId AuthenticationToken { get; set; } = NodeId.Standard(0);

    /// <param name="cancel">Also ends the waiting for every later reply.</param>
    public static async Task<Connection> OpenAsync(ConnectionOptions options, CancellationToken cancel)
    {
        var connection = new Connection(options.Timeout, cancel);
        try
        {
            connection.Start(options);
            await connection.connected.Task;
            return connection;
        }
        catch
        {
            connection.Dispose();
            throw;
        }
    }

    /// <param name="write">Writes what follows the request's header.</param>
    /// <exception cref="ServiceException">The server refused it.</exception>
    public Task<Reply> CallAsync(Service service, Action<UaWriter> write)
    {
        if (isAbandoned)
        {
            return Task.FromException<Reply>(new OperationCanceledException());
        }

        return SendAsync(service, write);
    }

    /// <summary>
    /// Ends the session and its subscriptions, if the server answers soon. Works after the cancellation too.
    /// </summary>
    public Task CloseSessionAsync()
    {
        AbandonRequests();
        return Task.WhenAny(
            SendAsync(Service.CloseSession, request => request.Write(true)),
            Task.Delay(TimeSpan.FromSeconds(2), CancellationToken.None)
        );
    }

    /// <summary>Ends the waiting for every reply, now and from now on.</summary>
    public void AbandonRequests()
    {
        isAbandoned = true;
        EndWaiting(new OperationCanceledException());
    }

    public void Serve(uint waitMilliseconds)
    {
        // The token is checked here, because a wait with it would pass every reply through another thread and out of
        // order.
        if (cancel.IsCancellationRequested && !isAbandoned)
        {
            AbandonRequests();
        }

        long start = Stopwatch.GetTimestamp();
        uint status = NativeClient.Run(client, waitMilliseconds);

        // Time in which this thread did not listen is not the server's silence.
        bool awaitsReply = waiting.Count > 0 || !connected.Task.IsCompleted;
        TimeSpan listened = Stopwatch.GetElapsedTime(start);
        if (awaitsReply)
        {
            silence += TimeSpan.FromTicks(Math.Min(listened.Ticks, MaxTurn.Ticks));
        }
        else
        {
            silence = TimeSpan.Zero;
        }

        if (StatusCodes.IsBad(status))
        {
            Fail(status);
        }
        else if (silence > timeout)
        {
            Fail(
                new ConnectionException(
                    StatusCodes.BadTimeout,
                    $"the server did not answer for {Durations.Format(timeout)}"
                )
            );
        }
        else if (status != StatusCodes.GoodCompletesAsynchronously && connected.TrySetResult())
        {
            silence = TimeSpan.Zero;
        }
    }

    /// <summary>Leaves the session to the server, which keeps it until its time is up.</summary>
    public void Dispose()
    {
        Fail(StatusCodes.BadConnectionClosed);
        NativeClient.Close(client);
        client = 0;
        self.Dispose();
    }

    [UnmanagedCallersOnly]
    private static unsafe void OnReply(nint context, uint request, uint status, byte* body, nuint length) =>
        GCHandle<Connection>
            .FromIntPtr(context)
            .Target.Answer(request, status, new ReadOnlySpan<byte>(body, (int)length));

    private unsafe void Start(ConnectionOptions options)
    {
        List<GCHandle> pins = [];
        NativeClient.Bytes Pin(byte[]? bytes)
        {
            pins.Add(GCHandle.Alloc(bytes ?? [], GCHandleType.Pinned));
            return new((nuint)(bytes?.Length ?? 0), pins[^1].AddrOfPinnedObject());
        }

        var native = new NativeClient.Options(
            Pin(Encoding.UTF8.GetBytes(options.Url)),
            Pin(options.Endpoint),
            Pin(options.Application?.Certificate),
            Pin(options.Application?.Key),
            (uint)(RequestLimit + timeout).TotalMilliseconds
        );
        uint status = NativeClient.Open(native, &OnReply, GCHandle<Connection>.ToIntPtr(self), out client);
        foreach (GCHandle pin in pins)
        {
            pin.Free();
        }

        EventLoop.OfThisThread.Served = this;
        if (StatusCodes.IsBad(status))
        {
            Fail(status);
        }
    }

    private Task<Reply> SendAsync(Service service, Action<UaWriter> write)
    {
        // open62541 fills in the time and a handle.
        uint limit = service == Service.Publish ? (uint)PublishLimit.TotalMilliseconds : 0;
        UaWriter request = new UaWriter().Node(AuthenticationToken).Write(0L).Write(0).Write(0).Text("");
        request.Write(limit).Structure(0, null);
        write(request);
        uint number = 0;
        if (failure is null)
        {
            uint status = NativeClient.Send(
                client,
                (uint)service,
                request.Written,
                (nuint)request.Written.Length,
                out number
            );
            if (status != 0)
            {
                Fail(status);
            }
        }

        if (failure is not null)
        {
            return Task.FromException<Reply>(failure);
        }

        var reply = new TaskCompletionSource<Reply>(TaskCreationOptions.RunContinuationsAsynchronously);
        waiting[number] = reply;
        return reply.Task;
    }

    private void Answer(uint request, uint status, ReadOnlySpan<byte> body)
    {
        silence = TimeSpan.Zero;
        lastReplyWasMalformed =
            status is StatusCodes.BadDecodingError or StatusCodes.BadEncodingLimitsExceeded
            || (lastReplyWasMalformed && StatusCodes.IsBad(status));
        if (StatusCodes.EndsSession(status))
        {
            Fail(status);
        }
        else if (waiting.Remove(request, out TaskCompletionSource<Reply>? caller))
        {
            if (StatusCodes.IsBad(status))
            {
                caller.TrySetException(new ServiceException(status));
            }
            else
            {
                caller.TrySetResult(new Reply(body));
            }
        }
    }

    private void Fail(uint status) => Fail(new ConnectionException(status, Describe(status)));

    private string Describe(uint status)
    {
        if (
            status
            is StatusCodes.BadConnectionClosed
                or StatusCodes.BadSecureChannelClosed
                or StatusCodes.BadNotConnected
        )
        {
            return lastReplyWasMalformed
                ? "the server sent a reply that cannot be decoded"
                : "the connection was closed";
        }

        if (status is StatusCodes.BadSessionIdInvalid or StatusCodes.BadSessionClosed)
        {
            return "the server ended the session";
        }

        if (connected.Task.IsCompleted)
        {
            return $"the connection ended with {StatusCodes.NameOf(status)}";
        }

        string? libraryError = Marshal.PtrToStringUTF8(NativeClient.LastError(client));
        return $"{StatusCodes.NameOf(status)} {libraryError}".Trim(' ', '.');
    }

    private void Fail(ConnectionException cause)
    {
        failure ??= cause;
        if (EventLoop.OfThisThread.Served == this)
        {
            EventLoop.OfThisThread.Served = null;
        }

        EndWaiting(failure);
    }

    private void EndWaiting(Exception cause)
    {
        _ = connected.TrySetException(cause);
        foreach (TaskCompletionSource<Reply> caller in waiting.Values)
        {
            caller.SetException(cause);
        }

        waiting.Clear();
    }
}
