using System.Diagnostics;
using System.Diagnostics.Metrics;
using SciTS.Core;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Server.DataFlow;

namespace SciTS.Server.Monitoring;

/// <summary>The server's own figures. They are on the same meter as the spool's.</summary>
internal sealed class ServerMetrics
{
    private readonly Dictionary<Refusal, CumulativeCounter> requestsRefused = Enum.GetValues<Refusal>()
        .ToDictionary(cause => cause, _ => new CumulativeCounter());

    public ServerMetrics(Meter meter, Pipeline pipeline)
    {
        Meter = meter;
        LinesRefused = new(
            meter,
            "scits.lines_refused",
            "Lines that could not be parsed, or whose sensor was refused."
        );
        EngineRestarts = new(meter, "scits.engine_restarts", "Restarts of the embedded ClickHouse.");
        meter.CreateObservableCounter(
            "scits.requests_refused",
            ObserveRefusals,
            description: "Requests that were refused, wholly or in part."
        );
        meter.CreateObservableGauge(
            "scits.clickhouse_up",
            () => Convert.ToDouble(pipeline.Failure is null),
            description: "1 while ClickHouse takes writes."
        );
        meter.CreateObservableGauge(
            "scits.head_bytes",
            () => (double)pipeline.Memory.HeadBytes,
            "By",
            "Size of the samples in memory, which counts towards head.max_size."
        );
        meter.CreateObservableGauge(
            "scits.head_answers",
            () => Convert.ToDouble(pipeline.Memory.AnswersAlone),
            description: "1 while the recent past is answered without asking ClickHouse for other writers' samples."
        );
        meter.CreateObservableGauge(
            "scits.memory_bytes",
            () => (double)Environment.WorkingSet,
            "By",
            "Resident memory of scits serve, without ClickHouse."
        );
    }

    public Meter Meter { get; }

    public CumulativeCounter LinesRefused { get; }

    public CumulativeCounter EngineRestarts { get; }

    public void CountRefusal(Refusal cause) => requestsRefused[cause].Add();

    private IEnumerable<Measurement<long>> ObserveRefusals() =>
        requestsRefused.Select(refused => new Measurement<long>(
            refused.Value.Value,
            new TagList { { "cause", ApiJson.NameOf(refused.Key) } }
        ));
}
