using SciTS.Core.Api;
using SciTS.Server.DataFlow;

namespace SciTS.Server.Http;

/// <summary>InfluxDB's clients know only these two.</summary>
internal enum HealthStatus
{
    Pass,
    Fail,
}

internal sealed record HealthCheck(string Name, HealthStatus Status, string Message)
{
    /// <param name="failure">Null if the check passes.</param>
    public static HealthCheck Of(string name, string? failure) => new(name, Health.StatusOf(failure), failure ?? "ok");
}

/// <summary>
/// The reply of <c>/health</c>, in InfluxDB's shape. It needs no token, so the details stay in the log.
/// </summary>
internal sealed record Health(
    string Name,
    HealthStatus Status,
    string Message,
    string Version,
    IReadOnlyList<HealthCheck> Checks
)
{
    private static readonly string OwnVersion = typeof(Health).Assembly.GetName().Version!.ToString(3);

    public static Health Of(Pipeline pipeline)
    {
        string? spool = null;
        if (pipeline.Spool.Blockage is { } blockage)
        {
            spool = $"writes are refused: {ApiJson.NameOf(blockage.Cause)}";
        }

        string? clickHouse = null;
        if (pipeline.Failure is not null)
        {
            clickHouse = "ClickHouse takes no writes, so they wait in the spool";
        }

        string? loss = null;
        if (pipeline.Spool.SetAsideFiles > 0)
        {
            loss = "records were set aside; the log and 'scits gaps' say which";
        }

        // The server passes as long as it takes writes, whatever becomes of them later.
        string? failure = pipeline.HasStarted ? spool : "starting";
        HealthCheck[] checks =
        [
            HealthCheck.Of("spool", spool),
            HealthCheck.Of("clickhouse", clickHouse),
            HealthCheck.Of("nothing_set_aside", loss),
        ];
        return new Health(
            "scits",
            StatusOf(failure),
            failure ?? clickHouse ?? loss ?? "ready for queries and writes",
            OwnVersion,
            checks
        );
    }

    public static HealthStatus StatusOf(string? failure) => failure is null ? HealthStatus.Pass : HealthStatus.Fail;
}
