using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Targets;

/// <summary>What the benchmark knows about a kind of target before it has met a server.</summary>
/// <param name="Service">The local server that is started for it. Null for the target that needs none.</param>
/// <param name="Open">Takes the address and the workload's <c>sync</c>.</param>
internal sealed record TargetKind(string Name, string? Service, Func<ServerAddress, bool, ITarget> Open)
{
    private static readonly TargetKind ClickHouse = new("clickhouse", "clickhouse", (address, sync) =>
        new ClickHouseTarget(address, sync, bySensor: false)
    )
    {
        ProcessNames = ["clickhouse"],
        DiskNeeded = (rows, _) => rows * 40.0,
    };

    private static readonly TargetKind Postgres = new("postgresql", "postgresql", (address, sync) => new PostgresTarget(address, sync))
    {
        Schemes = ["postgresql", "postgres"],
        UrlOptions = ["sslmode", "sslrootcert", HttpClients.CertificateOption],
        ProcessNames = ["postgres", "postmaster"],

        // The table and its index, and the write-ahead log up to its limit.
        DiskNeeded = (rows, _) => (rows * 110.0) + Math.Min(rows * 150.0, 5e9),
    };

    public static IReadOnlyList<TargetKind> All { get; } =
    [
        ClickHouse,
        ClickHouse with
        {
            Name = "clickhouse-by-sensor",
            Open = (address, sync) => new ClickHouseTarget(address, sync, bySensor: true),
        },
        new("influxdb", "influxdb", (address, _) => new InfluxTarget(address))
        {
            UrlOptions = [HttpClients.CertificateOption, "org"],
            ProcessNames = ["influxd"],
            DiskNeeded = (rows, sensors) => (rows * 40.0) + (Math.Min(rows, sensors) * 500.0),
        },
        Postgres with
        {
            Name = "timescaledb",
            Service = "timescaledb",
            Open = (address, sync) => new TimescaleTarget(address, sync),
        },
        Postgres,
        new("null", Service: null, (_, _) => new NullTarget()),
    ];

    public static IReadOnlyList<string> DefaultNames { get; } = ["clickhouse", "influxdb", "timescaledb", "postgresql"];

    public string[] Schemes { get; init; } = HttpClients.Schemes;

    public string[] UrlOptions { get; init; } = [HttpClients.CertificateOption];

    /// <summary>Parts of its processes' names, to find them on a machine where we did not start them.</summary>
    public string[] ProcessNames { get; init; } = [];

    /// <summary>A generous estimate of the most bytes that a load of some rows and sensors takes, merges and logs included.</summary>
    public Func<long, int, double> DiskNeeded { get; init; } = (_, _) => 0;

    public bool Stores => Service is not null;

    public string PasswordVariable => $"SCITS_{Service?.ToUpperInvariant()}_PASSWORD";

    public static TargetKind Named(string name) =>
        All.FirstOrDefault(kind => kind.Name.Equals(name, StringComparison.OrdinalIgnoreCase))
        ?? throw new InputException($"'{name}' is not a target.", Spelling.Suggest(name, [.. All.Select(kind => kind.Name)]));
}
