using SciTS.OpcUa.Search;

namespace SciTS.OpcUa.Recording;

public enum ServerState
{
    Connecting,
    Recording,
    Disconnected,
}

/// <summary>The state of one server's recording. As JSON it is part of the HTTP API.</summary>
public sealed record ServerStatus(string Name, string Endpoint)
{
    public ServerState State { get; init; }

    public DateTime Since { get; init; } = DateTime.UtcNow;

    public string? Security { get; init; }

    /// <summary>The variables that are monitored or polled.</summary>
    public int Variables { get; init; }

    public int VariablesFailing { get; init; }

    /// <summary>The variables whose first value has not come.</summary>
    public int VariablesAwaited { get; init; }

    /// <summary>The time ranges that wait to be read from the history.</summary>
    public int Holes { get; init; }

    /// <summary>Whether every interruption so far has been healed, or marked as a gap for good.</summary>
    public bool IsCaughtUp { get; init; }

    /// <summary>The server's clock minus ours.</summary>
    public double? ClockSkewSeconds { get; init; }

    public Counts Counts { get; init; } = new();

    public IReadOnlyList<Finding> Findings { get; init; } = [];

    internal bool IsConnected => State == ServerState.Recording;

    public bool IsWell() => IsConnected && !Findings.Any(finding => finding.IsFailure);
}

/// <param name="SettingsProblem">Why the settings file as it is now has not been taken up.</param>
public sealed record BridgeStatus(IReadOnlyList<ServerStatus> Servers, string? SettingsProblem)
{
    public bool IsWell() => SettingsProblem is null && Servers.All(server => server.IsWell());
}
