using System.CommandLine;
using SciTS.Core;
using SciTS.Sizing;

namespace SciTS.Cli;

internal static class PlanCommands
{
    public static Command Create() => new("plan", "Size a system before it is built.") { Network() };

    private static Command Network()
    {
        Option<int?> readout = Count("--readout", "Readout nodes, in all pods together.");
        Option<int?> racks = Count("--racks", "Racks of collectors, in all pods together.");
        Option<int?> pods = Count("--pods", "Groups of nodes and racks, each with one leaf switch in each plane.");
        Option<int?> planes = Count("--planes", "Independent leaf-spine networks.", max: NetworkRequest.MaxPlanes);
        Option<int?> spines = Count("--spines", "Spine switches in each plane.", min: 0);
        Option<int?> ports = Count(
            "--switch-ports",
            $"The most ports of one switch. Default with --target-gbps: {NetworkRequest.DefaultSwitchPorts}."
        );
        Option<int?> packet = Count(
            "--packet",
            $"The UDP payload of the burst's packets, in bytes. Default {RelayMemory.DefaultPacketBytes}.",
            max: 65507
        );
        Option<double?> link = Rate("--link-gbps", "The speed of every link.");
        Option<double?> target = Rate(
            "--target-gbps",
            "Find the network with the fewest ports that carries this. What else is given stays fixed."
        );
        Option<double?> drain = Rate("--drain-gbps", "The rate of a collector's queue in the relay.");
        Option<double?> arrival = Rate(
            "--arrival-gbps",
            "The rate at which a burst reaches the relay. Default: all at once."
        );
        Option<long?> burst = Size("--burst", "The UDP payload that reaches one collector at once.", min: 1);
        Option<long?> highWater = Size(
            "--high-water",
            "The relay's high_water_bytes. Exit with 1 if it is above the plan.",
            min: 0
        );
        Option<string> plot = Arguments.Text(
            "--plot",
            "FILE",
            "Draw the bandwidth against spines and planes, as SVG. Default: network.svg."
        );
        plot.Arity = ArgumentArity.ZeroOrOne;
        plot.CustomParser = result => result.Tokens is [var name] ? name.Value : "network.svg";
        var json = new Option<bool>("--json") { Description = "Print one JSON object." };
        var command = new Command(
            "network",
            "Give a leaf-spine network's bandwidth and ports, and the memory that the relay needs."
        )
        {
            readout,
            racks,
            pods,
            planes,
            spines,
            link,
            target,
            ports,
            burst,
            drain,
            arrival,
            packet,
            highWater,
            plot,
            json,
        };
        command.SetAction(parsed =>
        {
            var plan = new NetworkPlan(
                new(
                    parsed.GetValue(readout),
                    parsed.GetValue(racks),
                    parsed.GetValue(pods),
                    parsed.GetValue(planes),
                    parsed.GetValue(spines),
                    parsed.GetValue(link),
                    parsed.GetValue(target),
                    parsed.GetValue(ports)
                ),
                RelayMemory.Of(
                    parsed.GetValue(burst),
                    parsed.GetValue(drain),
                    parsed.GetValue(arrival),
                    parsed.GetValue(packet)
                ),
                parsed.GetValue(highWater)
            );
            if (parsed.GetValue(plot) is { } path)
            {
                if (!path.EndsWith(".svg", StringComparison.OrdinalIgnoreCase))
                {
                    throw new InputException($"--plot cannot write '{path}'.", "Name a file that ends in .svg.");
                }

                File.WriteAllText(path, plan.Svg());
                new Terminal().Say($"wrote {path}");
            }

            if (parsed.GetValue(json))
            {
                Console.WriteLine(plan.Json());
            }
            else
            {
                Terminal.Print(plan.Table());
            }

            if (plan.IsExceeded)
            {
                throw new RunException(
                    "The high-water mark is above the plan.",
                    "Bursts overlap, or are larger or faster than given. Plan with the sum of those that overlap."
                );
            }

            return 0;
        });
        return command;
    }

    private static Option<int?> Count(string name, string description, int min = 1, int max = 100_000) =>
        Arguments.Option<int?>(name, "N", description, value => (int)value.WholeNumber(min, max));

    private static Option<long?> Size(string name, string description, long min) =>
        Arguments.Option<long?>(name, "SIZE", description, value =>
            value.Text().All(char.IsAsciiDigit) ? value.WholeNumber(min, long.MaxValue) : value.Bytes(min: 1000)
        );

    private static Option<double?> Rate(string name, string description) =>
        Arguments.Option<double?>(name, "X", description, value =>
        {
            if (value.Number() is >= 0.001 and <= 1e9 and var gbps)
            {
                return gbps;
            }

            throw new InputException($"{name} cannot be {value.Text()}.", "Give Gbit/s from 0.001 to 1e9.");
        });
}
