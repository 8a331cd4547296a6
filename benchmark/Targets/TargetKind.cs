using System.Reflection;
using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Targets;

/// <summary>What the benchmark knows about a kind of target before it has met a server.</summary>
/// <param name="Service">
/// The local server that is started for it. Null if there is none, and the user must give a URL.
/// </param>
/// <param name="Open">Takes the address and the workload's <c>sync</c>.</param>
internal sealed record TargetKind(string Name, string? Service, Func<ServerAddress, bool, ITarget> Open)
{
    /// <summary>Gathered from the adapters, so that a new one needs no other file.</summary>
    public static IReadOnlyList<TargetKind> All { get; } =
    [
        .. typeof(ITarget)
            .Assembly.GetTypes()
            .Where(type => type.IsClass && type.IsAssignableTo(typeof(ITarget)))
            .SelectMany(type =>
                (TargetKind[])
                    type.GetProperty("Kinds", BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly)!
                        .GetValue(null)!
            )
            .OrderBy(kind => kind.Name, StringComparer.Ordinal),
    ];

    public static IReadOnlyList<string> DefaultNames { get; } = ["clickhouse", "influxdb", "timescaledb", "postgresql"];

    public string[] Schemes { get; init; } = HttpClients.Schemes;

    public string[] UrlOptions { get; init; } = [HttpClients.CertificateOption];

    /// <summary>Parts of its processes' names, to find them on a machine where we did not start them.</summary>
    public string[] ProcessNames { get; init; } = [];

    /// <summary>
    /// A generous estimate of the most bytes that a load of some rows and sensors takes, merges and logs included.
    /// </summary>
    public Func<long, int, double> DiskNeeded { get; init; } = (_, _) => 0;

    public bool Stores { get; init; } = true;

    /// <summary>
    /// Whether it can drop what it was given. If not, a started server is made anew for each load, and nothing can be
    /// kept.
    /// </summary>
    public bool HasDatabases { get; init; } = true;

    /// <summary>Its name as <c>TargetDatabase</c> of the published SciTS, if that has it.</summary>
    public string? PublishedName { get; init; }

    public string PasswordVariable
    {
        get => field ?? $"SCITS_{(Service ?? Name).ToUpperInvariant().Replace('-', '_')}_PASSWORD";
        init;
    }

    public double DiskNeededFor(Dataset data) =>
        DiskNeeded(data.Rows, data.Sensors) + (data.Rows * (data.Values - 1.0) * 3 * sizeof(double));

    public static TargetKind Named(string name) =>
        All.FirstOrDefault(kind => kind.Name.Equals(name, StringComparison.OrdinalIgnoreCase))
        ?? throw new InputException(
            $"'{name}' is not a target.",
            Spelling.Suggest(name, [.. All.Select(kind => kind.Name)])
        );
}
