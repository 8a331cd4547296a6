using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.OpcUa.Recording;

namespace SciTS.OpcUa;

/// <summary>Writes each server's status as the sensors <c>scits.opcua.*</c>.</summary>
internal sealed class Health(ILocalSink sink, string host)
{
    private static readonly TimeSpan Period = TimeSpan.FromSeconds(5);

    private static readonly (string Name, string Help, Func<ServerStatus, long> Read)[] Counted =
    [
        ("connected", "1 while the server is recorded.", status => status.IsConnected ? 1 : 0),
        ("variables", "Variables that are monitored or polled.", status => status.Variables),
        ("variables_failing", "Variables that the settings choose, and that are not recorded.", status =>
            status.VariablesFailing
        ),
        ("holes", "Stretches that wait to be read from the server's history.", status => status.Holes),
        ("values", "Values that were taken.", status => status.Counts.Values),
        ("values_healed", "Those of them that came from the history.", status => status.Counts.ValuesHealed),
        ("values_repeated", "Values that were sent again, and not stored again.", status =>
            status.Counts.ValuesRepeated
        ),
        ("values_undecoded", "Values that were stored as bytes.", status => status.Counts.ValuesUndecoded),
        ("values_refused", "Samples whose sensor the store refused.", status => status.Counts.ValuesRefused),
        ("times_from_server", "Values with no source time, which got the server's.", status =>
            status.Counts.TimesFromServer
        ),
        ("times_from_receipt", "Values with no time at all, which got that of their receipt.", status =>
            status.Counts.TimesFromReceipt
        ),
        ("messages_republished", "Messages that the server sent again on request.", status =>
            status.Counts.MessagesRepublished
        ),
        ("messages_lost", "Messages that it could not send again.", status => status.Counts.MessagesLost),
        ("overflows", "Overflows of a variable's queue in the server.", status => status.Counts.Overflows),
        ("reconnects", "Times that the recording was taken up again.", status => status.Counts.Reconnects),
    ];

    private readonly Dictionary<string, (long At, bool IsConnected, int Round)> written = [];

    /// <summary>Writes it if its time has come, or the server has come or gone.</summary>
    public async Task WriteAsync(ServerStatus status)
    {
        long now = Timestamps.BucketStart(Timestamps.Now, TimeSpan.FromMilliseconds(1));
        bool isKnown = written.TryGetValue(status.Name, out (long At, bool IsConnected, int Round) last);

        // The first attempt is not an outage.
        if (
            isKnown
                ? last.IsConnected == status.IsConnected && Math.Abs(now - last.At) < Period.Nanoseconds()
                : status.State == ServerState.Connecting && DateTime.UtcNow - status.Since < Period
        )
        {
            return;
        }

        var delivery = new Delivery();
        int round = sink.NamingRound;
        void Add(string name, string help, string unit, SampleValue? value)
        {
            var sensor = new SensorChange(
                SensorNames.Tagged($"scits.opcua.{name}", ("host", host), ("server", status.Name))
            );
            if (!isKnown || last.Round != round)
            {
                delivery.Catalog.Add(
                    isKnown
                        ? sensor
                        : sensor with
                        {
                            Description = help,
                            Unit = unit,
                            Period = unit.Length > 0 ? null : Period,
                        }
                );
            }

            if (value is { } known)
            {
                delivery.Samples.Add(SensorNames.IdOf(sensor.Name), now, known);
            }
        }

        foreach ((string Name, string Help, Func<ServerStatus, long> Read) sensor in Counted)
        {
            Add(sensor.Name, sensor.Help, "", SampleValue.Of(sensor.Read(status)));
        }

        Add(
            "clock_skew_seconds",
            "The server's clock minus ours.",
            "s",
            status.ClockSkewSeconds is { } skew ? SampleValue.Of(skew) : null
        );
        try
        {
            await sink.WriteAsync(delivery, CancellationToken.None);
            written[status.Name] = (now, status.IsConnected, round);
        }
        catch (RefusedException)
        {
            // The counts are cumulative, so the next that gets through makes up for it.
        }
    }
}
