namespace SciTS.Services.Processes;

/// <summary>
/// A program to run. It sees only the environment given here, so a user's PGDATA or INFLUXDB_* cannot steer it.
/// </summary>
public sealed record ProcessSpec(string Program, params IReadOnlyList<string> Arguments)
{
    public IReadOnlyDictionary<string, string> Environment { get; init; } = new Dictionary<string, string>();

    /// <summary>When SciTS runs as root, the program runs as <see cref="Unprivileged"/> instead.</summary>
    public bool RefusesRoot { get; init; }

    /// <summary>Ends the program at once.</summary>
    public Signal AbortSignal { get; init; } = Signal.Kill;
}
