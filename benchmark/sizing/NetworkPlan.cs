using System.Text.Json;
using System.Text.Json.Nodes;
using SciTS.Benchmark.Reports;
using SciTS.Core;

namespace SciTS.Sizing;

/// <summary>The answer of <c>scits plan network</c>: a network, the relay's memory, or both.</summary>
public sealed record NetworkPlan(LeafSpine? Network, RelayMemory? Relay, long? HighWaterBytes)
{
    public bool IsExceeded => HighWaterBytes > Relay?.QueueBytes;

    public static NetworkPlan Of(NetworkRequest request, RelayMemory? relay, long? highWaterBytes)
    {
        if (relay is null && highWaterBytes is not null)
        {
            throw new InputException(
                "--high-water has no plan to be checked against.",
                "Add --burst and --drain-gbps."
            );
        }

        return new(
            relay is not null && request == new NetworkRequest(null, null, null, null, null, null, null, null)
                ? null
                : request.Resolve(),
            relay,
            highWaterBytes
        );
    }

    public string Json()
    {
        var json = new JsonObject { ["format"] = 1 };
        foreach ((string Key, string Label, JsonNode Value) figure in Figures().ToList())
        {
            json[figure.Key] = figure.Value;
        }

        return json.ToJsonString(new JsonSerializerOptions { WriteIndented = true });
    }

    public TextTable Table() =>
        new(
            ["What", "Value"],
            [
                .. Figures()
                    .Select(figure =>
                        new Cell[]
                        {
                            figure.Label,
                            figure.Value is JsonArray list
                                ? string.Join(", ", list.GetValues<string>())
                                : figure.Value.ToString(),
                        }
                    ),
            ]
        );

    /// <summary>Bandwidth against spines, with a line for each number of planes.</summary>
    public string Svg()
    {
        const int Width = 720;
        const int MostPoints = 24;
        const int MostLines = 6;
        LeafSpine network = Network
            ?? throw new InputException("--plot has no network to draw.", "Add --readout, --racks and the rest.");
        int mostSpines = Math.Max(network.UsefulSpines + 2, network.Spines);
        int mostPlanes = Math.Max(4, network.Planes);
        static IEnumerable<int> UpTo(int most, int count) =>
            Enumerable.Range(1, count).Select(i => ((i * most) + count - 1) / count).Distinct();
        List<Series<double>> lines =
        [
            .. UpTo(mostPlanes, MostLines)
                .Select(
                    (planes, style) =>
                        new Series<double>(
                            planes == 1 ? "1 plane" : $"{planes} planes",
                            style,
                            [
                                .. UpTo(mostSpines, MostPoints)
                                    .Select(spines =>
                                        ((double)spines, (network with { Planes = planes, Spines = spines }).DaqGbps)
                                    ),
                            ]
                        )
                ),
        ];
        return SvgChart.Document(
            Width,
            $"{network.Readout} readout nodes and {network.Racks} racks, pods: {network.Pods}, "
                + $"links of {network.LinkGbps} Gbit/s",
            lines.Select(line => (line.Name, line.Style)),
            SvgChart.Lines(Width, lines, Axis.Categories, "Spine switches in each plane", "DAQ bandwidth, Gbit/s")
        );
    }

    private IEnumerable<(string Key, string Label, JsonNode Value)> Figures()
    {
        if (Network is { } network)
        {
            yield return ("daq_gbps", "DAQ bandwidth, Gbit/s", network.DaqGbps);
            yield return ("flow_gbps", "One flow in one plane, Gbit/s", Math.Round(network.FlowGbps, 9));
            yield return (
                "limited_by",
                "Limited by the links",
                new JsonArray([.. network.LimitedBy.Select(link => (JsonNode)link)])
            );
            yield return ("pods", "Pods", network.Pods);
            yield return ("planes", "Planes, and so ports of each node and rack", network.Planes);
            yield return ("spines", "Spines in each plane", network.Spines);
            yield return ("useful_spines", "Spines beyond which it gains nothing", network.UsefulSpines);
            yield return ("leaf_ports", "Ports of each leaf", network.LeafPorts);
            yield return ("spine_ports", "Ports of each spine", network.SpinePorts);
            yield return ("switches", "Switches in all", network.Switches);
            yield return ("ports", "Switch ports in all", network.Ports);
        }

        if (Relay is { } relay)
        {
            yield return ("relay_bytes", "Relay queue for each collector, bytes", relay.QueueBytes);
            yield return ("drain_ms", "Time to drain a burst, ms", Math.Round(relay.DrainSeconds * 1000, 3));
            if (HighWaterBytes is { } measured)
            {
                yield return (
                    "high_water_share",
                    "High-water mark over that queue",
                    Math.Round((double)measured / relay.QueueBytes, 3)
                );
            }
        }
    }
}
