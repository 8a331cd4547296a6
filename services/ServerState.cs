using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Files;
using SciTS.Services.Processes;

namespace SciTS.Services;

/// <summary>
/// What a server's folder remembers between commands, in <c>state.json</c>, readable only by its owner.
/// </summary>
internal sealed record ServerState(int Format, string Password, int Port, int SidePort, ProcessId? Process)
{
    private const int CurrentFormat = 1;
    private const string FileName = "state.json";

    private static readonly JsonSerializerOptions Json = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
        RespectNullableAnnotations = true,
        RespectRequiredConstructorParameters = true,
    };

    public static ServerState New() =>
        new(CurrentFormat, RandomNumberGenerator.GetHexString(32, lowercase: true), 0, 0, null);

    public static ServerState? Load(string folder)
    {
        string path = PathIn(folder);
        if (!File.Exists(path))
        {
            return null;
        }

        try
        {
            ServerState? state = JsonSerializer.Deserialize<ServerState>(File.ReadAllText(path), Json);
            if (state?.Format != CurrentFormat)
            {
                throw new InputException(
                    $"{path} was written by a newer SciTS.",
                    "Use that version, or another --data-dir."
                );
            }

            return state;
        }
        catch (JsonException)
        {
            throw new InputException(
                $"{path} is damaged.",
                "It holds the server's password. Restore it, or use another --data-dir."
            );
        }
    }

    /// <summary>
    /// The state is the first thing that a start writes, so other files without it are somebody else's.
    /// </summary>
    public static bool IsForeign(string folder) =>
        !File.Exists(PathIn(folder))
        && Directory
            .EnumerateFileSystemEntries(folder)
            .Any(entry => Path.GetFileName(entry) is not (FolderLock.FileName or $"{FileName}.new"));

    public void Save(string folder) =>
        DurableFile.Write(PathIn(folder), JsonSerializer.Serialize(this, Json), secret: true);

    /// <summary>Keeps each port that is still free, so that a restart keeps the address.</summary>
    public ServerState WithFreePorts()
    {
        using Socket main = Reserve(Port);
        using Socket side = Reserve(SidePort);
        return this with
        {
            Port = ((IPEndPoint)main.LocalEndPoint!).Port,
            SidePort = ((IPEndPoint)side.LocalEndPoint!).Port,
        };
    }

    private static Socket Reserve(int preferredPort)
    {
        var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        int port = preferredPort;
        while (port == 0 || !TryBind(socket, port))
        {
            // The kernel gives higher ports to outgoing connections, one of which might hold ours at a restart.
            port = Random.Shared.Next(20_000, 32_768);
        }

        socket.Listen();
        return socket;
    }

    private static bool TryBind(Socket socket, int port)
    {
        try
        {
            socket.Bind(new IPEndPoint(IPAddress.Loopback, port));
            return true;
        }
        catch (SocketException error) when (error.SocketErrorCode == SocketError.AddressAlreadyInUse)
        {
            return false;
        }
    }

    private static string PathIn(string folder) => Path.Combine(folder, FileName);
}
