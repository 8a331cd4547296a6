using SciTS.Core;

namespace SciTS.Sizing;

/// <summary>
/// Describes a network to calculate. With a target rate, it holds only the parts that are fixed, and the rest is
/// searched for.
/// </summary>
public sealed record NetworkRequest(
    int? Readout,
    int? Racks,
    int? Pods,
    int? Planes,
    int? Spines,
    double? LinkGbps,
    double? TargetGbps,
    int? SwitchPorts
)
{
    public const int MaxPlanes = 64;
    public const int DefaultSwitchPorts = 64;

    internal static readonly NetworkRequest Empty = new(null, null, null, null, null, null, null, null);

    internal LeafSpine Resolve()
    {
        int readout = Need(Readout, "--readout");
        int racks = Need(Racks, "--racks");
        double link = Need(LinkGbps, "--link-gbps");
        LeafSpine.CheckPods(readout, racks, Pods ?? 1);
        if (Pods > 1 && Spines == 0)
        {
            throw new InputException(
                $"{Pods} pods cannot reach each other without a spine.",
                "Give --spines 1 or more, or --pods 1."
            );
        }

        if (TargetGbps is { } target)
        {
            return Smallest(new LeafSpine(readout, racks, 1, 1, 0, link), target);
        }

        var network = new LeafSpine(
            readout,
            racks,
            Need(Pods, "--pods"),
            Need(Planes, "--planes"),
            Pods == 1 ? Spines ?? 0 : Need(Spines, "--spines"),
            link
        );
        if (Widest(network) > SwitchPorts)
        {
            throw new InputException(
                $"This network needs a switch of {Widest(network)} ports, and --switch-ports is {SwitchPorts}.",
                "Change --pods or --spines, or use larger switches."
            );
        }

        return network;
    }

    private static T Need<T>(T? value, string option)
        where T : struct =>
        value
        ?? throw new InputException(
            $"{option} is missing.",
            "Give --readout, --racks and --link-gbps, and either --pods, --planes and --spines, or --target-gbps."
        );

    private static int Widest(LeafSpine network) => Math.Max(network.LeafPorts, network.SpinePorts);

    private LeafSpine Smallest(LeafSpine ends, double target)
    {
        int ports = SwitchPorts ?? DefaultSwitchPorts;
        List<LeafSpine> reaching = [.. Candidates(ends, target).Where(network => network.DaqGbps >= target)];
        if (reaching.Count == 0)
        {
            throw Unreachable(ends, target);
        }

        return reaching.Where(network => Widest(network) <= ports).MinBy(network => (network.Ports, network.Switches))
            ?? throw new InputException(
                $"{target} Gbit/s needs a switch of at least {reaching.Min(Widest)} ports, "
                    + $"and --switch-ports is {ports}.",
                "Raise --switch-ports, or round --readout and --racks up so that more pods share them out evenly."
            );
    }

    private IEnumerable<LeafSpine> Candidates(LeafSpine ends, double target)
    {
        IEnumerable<int> podChoices = Pods is { } fixedPods
            ? [fixedPods]
            : LeafSpine.EvenPods(ends.Readout, ends.Racks);
        foreach (int pods in podChoices)
        {
            for (int planes = Planes ?? 1; planes <= (Planes ?? MaxPlanes); planes++)
            {
                LeafSpine frame = ends with { Pods = pods, Planes = planes };
                yield return frame with
                {
                    Spines = Spines ?? frame.SpinesFor(target / planes),
                };
            }
        }
    }

    private InputException Unreachable(LeafSpine ends, double target)
    {
        LeafSpine largest = ends with { Planes = Planes ?? MaxPlanes };
        if (largest.DaqGbps >= target)
        {
            return new InputException(
                $"{target} Gbit/s cannot be reached with {Spines} spines.",
                "Give more --spines, or leave it out."
            );
        }

        return new InputException(
            $"{target} Gbit/s cannot be reached: "
                + $"in {largest.Planes} planes the {largest.LimitedBy[0]} links carry {largest.DaqGbps}.",
            "Use more planes, faster links, or more nodes and racks."
        );
    }
}
