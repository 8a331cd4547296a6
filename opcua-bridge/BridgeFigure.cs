using System.Diagnostics;
using System.Diagnostics.Metrics;
using SciTS.Core;
using SciTS.OpcUa.Recording;

namespace SciTS.OpcUa;

/// <summary>A figure that the bridge reports of each server, both as a sensor and on its meter.</summary>
/// <param name="Read">Gives null while the figure is not known.</param>
internal sealed record BridgeFigure(
    string Name,
    string Description,
    bool IsCounter,
    Func<ServerStatus, SampleValue?> Read,
    string Unit = ""
)
{
    public static readonly BridgeFigure[] All =
    [
        Gauge("connected", "1 while the server is recorded.", status => Convert.ToInt64(status.IsConnected)),
        Gauge("variables", "Variables that are monitored or polled.", status => status.Variables),
        Gauge("variables_failing", "Variables that the settings choose, and that are not recorded.", status =>
            status.VariablesFailing
        ),
        Gauge("holes", "Gaps that wait to be read from the server's history.", status => status.Holes),
        Counter("values", "Values that were taken.", counts => counts.Values),
        Counter("values_healed", "Values that came from the server's history.", counts => counts.ValuesHealed),
        Counter("values_repeated", "Values that were sent again, and not stored again.", counts =>
            counts.ValuesRepeated
        ),
        Counter("values_undecoded", "Values that were stored as bytes.", counts => counts.ValuesUndecoded),
        Counter("values_refused", "Samples whose sensor the store refused.", counts => counts.ValuesRefused),
        Counter("times_from_server", "Values with no source time, which got the server's.", counts =>
            counts.TimesFromServer
        ),
        Counter("times_from_receipt", "Values with no time at all, which got that of their receipt.", counts =>
            counts.TimesFromReceipt
        ),
        Counter("messages_republished", "Messages that the server sent again on request.", counts =>
            counts.MessagesRepublished
        ),
        Counter("messages_lost", "Messages that the server could not send again.", counts => counts.MessagesLost),
        Counter("overflows", "Overflows of a variable's queue in the server.", counts => counts.Overflows),
        Counter("reconnects", "Times that the recording was taken up again.", counts => counts.Reconnects),
        new(
            "scits.opcua.clock_skew_seconds",
            "The server's clock minus ours.",
            IsCounter: false,
            ReadClockSkew,
            Unit: "s"
        ),
    ];

    /// <summary>Creates the figure's instrument, which has a series for each server.</summary>
    public void Publish(Meter meter, Func<IEnumerable<ServerStatus>> getServers)
    {
        IEnumerable<Measurement<double>> Observe()
        {
            foreach (ServerStatus server in getServers())
            {
                if (Read(server) is { } value)
                {
                    yield return new Measurement<double>(value.Number, new TagList { { "server", server.Name } });
                }
            }
        }

        if (IsCounter)
        {
            meter.CreateObservableCounter(Name, Observe, Unit, Description);
        }
        else
        {
            meter.CreateObservableGauge(Name, Observe, Unit, Description);
        }
    }

    private static BridgeFigure Gauge(string name, string description, Func<ServerStatus, long> read) =>
        new($"scits.opcua.{name}", description, IsCounter: false, status => SampleValue.Of(read(status)));

    private static BridgeFigure Counter(string name, string description, Func<Counts, long> read) =>
        new($"scits.opcua.{name}", description, IsCounter: true, status => SampleValue.Of(read(status.Counts)));

    private static SampleValue? ReadClockSkew(ServerStatus status) =>
        status.ClockSkewSeconds is { } skew ? SampleValue.Of(skew) : null;
}
