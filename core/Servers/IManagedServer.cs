namespace SciTS.Core.Servers;

/// <summary>A ClickHouse user who can read the store's database and do nothing else.</summary>
public sealed record ReadOnlyLogin(string User, string Password, int NativePort);

/// <summary>A server on this machine that can be started and stopped. Disposing it stops it.</summary>
public interface IManagedServer : IAsyncDisposable
{
    /// <summary>The address, with the login. It is known once the server has started, and a restart keeps it.</summary>
    ServerAddress Address { get; }

    /// <summary>The folder that holds all of the server's files. Its data is in the folders below.</summary>
    string Folder { get; }

    /// <summary>Null for a server that has none.</summary>
    ReadOnlyLogin? ReadOnlyLogin { get; }

    bool IsRunning { get; }

    /// <summary>Returns when the server answers.</summary>
    /// <exception cref="RunException">It did not; the message has the end of its log.</exception>
    Task StartAsync(CancellationToken cancel);

    /// <summary>Returns when all of its processes have ended.</summary>
    Task StopAsync();

    /// <summary>The server's process and all of its descendants; empty when it is not running.</summary>
    IReadOnlySet<int> ProcessIds();

    string LogTail();
}
