using System.Text.Json;
using System.Text.Json.Nodes;
using SciTS.Core;
using SciTS.Core.Charts;

namespace SciTS.Sizing;

/// <summary>The answer of <c>scits plan network</c>: a network, the relay's memory, or both.</summary>
public sealed class NetworkPlan
{
    private const int PlotWidth = 720;
    private const int MaxPoints = 24;
    private const int MaxLines = 6;

    private readonly LeafSpine? network;
    private readonly RelayMemory? relay;
    private readonly long? highWaterBytes;

    /// <exception cref="InputException">The request is incomplete, or no network meets it.</exception>
    public NetworkPlan(NetworkRequest request, RelayMemory? relay, long? highWaterBytes)
    {
        if (relay is null && highWaterBytes is not null)
        {
            throw new InputException(
                "--high-water has no plan to be checked against.",
                "Add --burst and --drain-gbps."
            );
        }

        this.relay = relay;
        this.highWaterBytes = highWaterBytes;
        if (relay is null || request != NetworkRequest.Empty)
        {
            network = request.Resolve();
        }
    }

    public bool IsExceeded => highWaterBytes > relay?.QueueBytes;

    public string Json()
    {
        var json = new JsonObject { ["format"] = 1 };
        foreach (Figure figure in Figures())
        {
            json[figure.Key] = figure.Value;
        }

        return json.ToJsonString(new JsonSerializerOptions { WriteIndented = true });
    }

    public TextTable Table() =>
        new(["What", "Value"], Figures().ConvertAll(figure => new Cell[] { figure.Label, figure.Text }));

    /// <summary>Plots bandwidth against spines, with a line for each number of planes.</summary>
    public string Svg()
    {
        if (network is null)
        {
            throw new InputException("--plot has no network to draw.", "Add --readout, --racks and the rest.");
        }

        int maxSpines = Math.Max(network.UsefulSpines + 2, network.Spines);
        List<Series<double>> lines = [];
        foreach (int planes in EvenSteps(Math.Max(4, network.Planes), MaxLines))
        {
            List<(double X, double Y)> points = [];
            foreach (int spines in EvenSteps(maxSpines, MaxPoints))
            {
                points.Add((spines, (network with { Planes = planes, Spines = spines }).DaqGbps));
            }

            lines.Add(new Series<double>(planes == 1 ? "1 plane" : $"{planes} planes", Style: lines.Count, points));
        }

        string title =
            $"{network.Readout} readout nodes and {network.Racks} racks, pods: {network.Pods}, "
            + $"links of {network.LinkGbps} Gbit/s";
        string chart = SvgChart.Lines(
            PlotWidth,
            lines,
            Axis.Categories,
            "Spine switches in each plane",
            "DAQ bandwidth, Gbit/s"
        );
        return SvgChart.Document(PlotWidth, title, lines.Select(line => (line.Name, line.Style)), chart);
    }

    /// <summary>Picks at most this many whole numbers, evenly spaced up to the maximum.</summary>
    private static IEnumerable<int> EvenSteps(int max, int count) =>
        Enumerable.Range(1, count).Select(i => ((i * max) + count - 1) / count).Distinct();

    private List<Figure> Figures()
    {
        List<Figure> figures = [];
        void Add(string key, string label, JsonNode value) => figures.Add(new Figure(key, label, value));

        if (network is not null)
        {
            Add("daq_gbps", "DAQ bandwidth, Gbit/s", network.DaqGbps);
            Add("flow_gbps", "One flow in one plane, Gbit/s", Math.Round(network.FlowGbps, 9));
            Add(
                "limited_by",
                "Limited by the links",
                new JsonArray([.. network.LimitedBy.Select(link => (JsonNode)link)])
            );
            Add("pods", "Pods", network.Pods);
            Add("planes", "Planes, and so ports of each node and rack", network.Planes);
            Add("spines", "Spines in each plane", network.Spines);
            Add("useful_spines", "Spines beyond which it gains nothing", network.UsefulSpines);
            Add("leaf_ports", "Ports of each leaf", network.LeafPorts);
            Add("spine_ports", "Ports of each spine", network.SpinePorts);
            Add("switches", "Switches in all", network.Switches);
            Add("ports", "Switch ports in all", network.Ports);
        }

        if (relay is not null)
        {
            Add("relay_bytes", "Relay queue for each collector, bytes", relay.QueueBytes);
            Add("drain_ms", "Time to drain a burst, ms", Math.Round(relay.DrainSeconds * 1000, 3));
            if (highWaterBytes is { } measured)
            {
                Add(
                    "high_water_share",
                    "High-water mark over that queue",
                    Math.Round((double)measured / relay.QueueBytes, 3)
                );
            }
        }

        return figures;
    }

    private sealed record Figure(string Key, string Label, JsonNode Value)
    {
        public string Text => Value is JsonArray list ? string.Join(", ", list.GetValues<string>()) : Value.ToString();
    }
}
