using System.Net;
using System.Net.Sockets;
using System.Text;
using SciTS.Core.Servers;

namespace SciTS.TestSupport;

/// <summary>A loopback relay to a server of ours that can be cut, stall, or lose one reply.</summary>
public sealed class FaultyLink : IDisposable
{
    private readonly TcpListener listener = new(IPAddress.Loopback, 0);
    private readonly int target;
    private volatile CancellationTokenSource connections = new();
    private string? loseReplyTo;
    private volatile bool isStalled;

    public FaultyLink(int target)
    {
        this.target = target;
        listener.Start();
        _ = Task.Run(async () =>
        {
            while (true)
            {
                _ = RelayAsync(await listener.AcceptTcpClientAsync());
            }
        });
    }

    public int Port => ((IPEndPoint)listener.LocalEndpoint).Port;

    /// <summary>
    /// The next request with this text reaches the server, and its connection closes instead of answering. It is null
    /// again by then.
    /// </summary>
    public string? LoseReplyTo
    {
        get => Volatile.Read(ref loseReplyTo);
        set => Volatile.Write(ref loseReplyTo, value);
    }

    /// <summary>A request with this text gets no reply, and its connection stays open.</summary>
    public string? HangsOn { get; set; }

    /// <summary>Whether a lost reply also cuts the link.</summary>
    public bool CutsAfterLoss { get; set; }

    /// <summary>Text in the server's replies, and what of the same length takes its place.</summary>
    public (string Old, string New)? Rewrite { get; set; }

    /// <summary>The server's address and login, over this link.</summary>
    public ServerAddress To(ServerAddress server) =>
        new()
        {
            Endpoint = new Uri($"http://127.0.0.1:{Port}"),
            User = server.User,
            Password = server.Password,
        };

    /// <summary>Closes every connection, now and until it is mended.</summary>
    public void Cut() => connections.Cancel();

    /// <summary>
    /// Keeps every connection open and lets nothing through, as a pulled cable does. Mending it closes those
    /// connections.
    /// </summary>
    public void Stall() => isStalled = true;

    public void Mend()
    {
        // The stall ends before its connections do, or a client that comes back at once would hang for ever.
        bool wasStalled = isStalled;
        isStalled = false;
        CancellationTokenSource before = connections;
        connections = new();
        if (wasStalled)
        {
            before.Cancel();
        }
    }

    public void Dispose()
    {
        listener.Dispose();
        Cut();
    }

    private async Task CopyAsync(TcpClient from, TcpClient to, Func<string, bool> passes, CancellationToken cancel)
    {
        byte[] buffer = new byte[1 << 16];
        for (
            int read;
            (read = await from.GetStream().ReadAsync(buffer, cancel)) > 0
                && passes(Encoding.Latin1.GetString(buffer, 0, Math.Min(read, 2000)));

        )
        {
            if (isStalled)
            {
                await Task.Delay(Timeout.Infinite, cancel);
            }

            if (HangsOn is { } doomed && buffer.AsSpan(0, read).IndexOf(Encoding.Latin1.GetBytes(doomed)) >= 0)
            {
                await Task.Delay(Timeout.Infinite, cancel);
            }

            if (Rewrite is { } rewrite)
            {
                string text = Encoding.Latin1.GetString(buffer, 0, read);
                Encoding.Latin1.GetBytes(text.Replace(rewrite.Old, rewrite.New, StringComparison.Ordinal), buffer);
            }

            await to.GetStream().WriteAsync(buffer.AsMemory(0, read), cancel);
        }
    }

    private async Task RelayAsync(TcpClient client)
    {
        using TcpClient near = client;
        using TcpClient far = new() { NoDelay = true };
        near.NoDelay = true;
        CancellationToken cancel = connections.Token;
        await far.ConnectAsync(IPAddress.Loopback, target, cancel);
        string? doomedBy = null;
        bool Request(string text)
        {
            if (LoseReplyTo is { } wanted && text.Contains(wanted, StringComparison.Ordinal))
            {
                doomedBy = wanted;
            }

            return true;
        }

        bool Reply(string text)
        {
            if (doomedBy is not null)
            {
                (CutsAfterLoss ? Cut : (Action?)null)?.Invoke();

                // The test may have seen the cut, and have chosen the next request already.
                Interlocked.CompareExchange(ref loseReplyTo, null, doomedBy);
            }

            return doomedBy is null;
        }

        await Task.WhenAny(CopyAsync(near, far, Request, cancel), CopyAsync(far, near, Reply, cancel));
    }
}
