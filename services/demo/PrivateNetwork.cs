using System.Net;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;
using SciTS.Core;
using SciTS.Services.Processes;

namespace SciTS.Demo;

/// <summary>
/// A network namespace without a name, which the kernel removes with its links when the last program in it has ended.
/// The host's interfaces are not touched. Its only way out is one TCP port, which this process relays.
/// </summary>
internal sealed partial class PrivateNetwork(SafeFileHandle handle, Socket listener) : IDisposable
{
    private const int NewNetwork = 0x40000000;

    /// <exception cref="RunException">This process may not.</exception>
    public static PrivateNetwork Create()
    {
        // A thread stays in the namespace that it made, so this one does nothing else. A socket stays in the one that
        // it was made in.
        PrivateNetwork? made = null;
        string refusal = "";
        var thread = new Thread(() =>
        {
            if (Unshare(NewNetwork) != 0)
            {
                refusal = Marshal.GetLastPInvokeErrorMessage();
                return;
            }

            made = new(
                File.OpenHandle("/proc/thread-self/ns/net"),
                new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp)
            );
        });
        thread.Start();
        thread.Join();
        return made ?? throw new RunException($"No network namespace can be made: {refusal}.", "That needs root.");
    }

    public ProcessSpec Inside(ProcessSpec command) =>
        new(
            "nsenter",
            [
                $"--net=/proc/{Environment.ProcessId}/fd/{handle.DangerousGetHandle()}",
                "--",
                command.Program,
                .. command.Arguments,
            ]
        )
        {
            Environment = new Dictionary<string, string>(command.Environment)
            {
                ["PATH"] = "/usr/sbin:/usr/bin:/sbin:/bin",
            },
        };

    /// <summary>The loopback inside must be up.</summary>
    /// <returns>The address inside at which the one outside is reached, until this is disposed.</returns>
    public IPEndPoint Relay(IPEndPoint outside)
    {
        listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        listener.Listen();
        _ = AcceptAsync(outside);
        return (IPEndPoint)listener.LocalEndPoint!;
    }

    public void Dispose()
    {
        listener.Dispose();
        handle.Dispose();
    }

    // A failure closes the connection. The agent then tries again, and says so if it has to give up.
    private static async Task PassAsync(Socket caller, IPEndPoint outside)
    {
        await using var inner = new NetworkStream(caller, ownsSocket: true);
        using var outer = new TcpClient(outside.AddressFamily);
        await outer.ConnectAsync(outside);
        await Task.WhenAny(inner.CopyToAsync(outer.GetStream()), outer.GetStream().CopyToAsync(inner));
    }

    [LibraryImport("libc", EntryPoint = "unshare", SetLastError = true)]
    private static partial int Unshare(int flags);

    private async Task AcceptAsync(IPEndPoint outside)
    {
        while (true)
        {
            _ = PassAsync(await listener.AcceptAsync(), outside);
        }
    }
}
