using System.Net;
using System.Net.Sockets;

namespace SciTS.SystemTests.Release;

/// <summary>
/// Follows the manual in a folder of its own. It begins with "First steps", whose store the other pages then share.
/// Commands run as they are printed, except that free ports replace the fixed ones, which may be in use.
/// </summary>
public sealed class ManualReader : IAsyncLifetime, IDisposable
{
    public const string FirstSteps = "docs/guides/first-steps.md";

    private readonly TempFolder folder = new();
    private readonly int storePort = FreePort(SocketType.Stream);
    private readonly int plcPort = FreePort(SocketType.Stream);
    private readonly int detectorPort = FreePort(SocketType.Dgram);
    private ManualShell? storeShell;

    public async Task InitializeAsync()
    {
        // With this link the folder stands in for the checkout.
        File.CreateSymbolicLink(folder["scits"], Repository.PathOf("scits"));

        // Without this setting curl exits with 0 when the store refuses a request.
        folder.Write(".curlrc", "fail-with-body\nsilent\nshow-error\n");

        storeShell = OpenShell();
        await FollowAsync(new ManualPage(FirstSteps), storeShell);
    }

    public ManualShell OpenShell()
    {
        var environment = new Dictionary<string, string>
        {
            ["PATH"] = $"{folder.Path}:{Environment.GetEnvironmentVariable("PATH")}",
            ["XDG_DATA_HOME"] = folder["data"],
            ["CURL_HOME"] = folder.Path,
            ["SCITS_URL"] = $"http://127.0.0.1:{storePort}",
        };
        return new ManualShell(folder.Path, environment);
    }

    /// <summary>Runs the page's commands in order, and fails at the first that does not succeed.</summary>
    public async Task FollowAsync(ManualPage page, ManualShell shell)
    {
        foreach (ManualBlock block in page.Blocks("sh").Where(block => !block.IsExcluded))
        {
            foreach (string command in block.Commands().Select(WithFreePorts))
            {
                if (block.IsRepeated)
                {
                    await RepeatUntilSuccessAsync(shell, command);
                    continue;
                }

                Outcome outcome = await shell.RunAsync(command);
                Assert.True(outcome.Code == 0, $"{page.Name}: {command}\nExit code {outcome.Code}:\n{outcome.Output}");
            }
        }
    }

    public async Task DisposeAsync()
    {
        if (storeShell is not null)
        {
            await storeShell.DisposeAsync();
        }
    }

    public void Dispose() => folder.Dispose();

    private static Task RepeatUntilSuccessAsync(ManualShell shell, string command)
    {
        string lastOutput = "";

        async Task<bool> SucceedsAsync()
        {
            Outcome outcome = await shell.RunAsync(command);
            lastOutput = outcome.Output;
            return outcome.Code == 0;
        }

        return Wait.UntilAsync(SucceedsAsync, () => $"'{command}' succeeds:\n{lastOutput}");
    }

    private static int FreePort(SocketType type)
    {
        using var socket = new Socket(AddressFamily.InterNetwork, type, ProtocolType.Unspecified);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        return ((IPEndPoint)socket.LocalEndPoint!).Port;
    }

    private string WithFreePorts(string command)
    {
        return command
            .Replace("127.0.0.1:8480", $"127.0.0.1:{storePort}")
            .Replace("127.0.0.1:4840", $"127.0.0.1:{plcPort}")
            .Replace("127.0.0.1:5000", $"127.0.0.1:{detectorPort}")
            .Replace("--ports 5000", $"--ports {detectorPort}")
            .Replace("scits serve &", $"scits serve --listen 127.0.0.1:{storePort} &")
            .Replace("scits opcua simulate &", $"scits opcua simulate --listen 127.0.0.1:{plcPort} &");
    }
}
