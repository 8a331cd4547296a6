using SciTS.Core;
using SciTS.Sizing;

namespace SciTS.UnitTests.Benchmark;

public sealed class NetworkPlanTests
{
    private static readonly NetworkRequest Paper = new(100, 28, null, null, null, 10, null, null);

    [Theory]
    [InlineData(100, 28, 4, 4, 3, 640, "leaf-to-spine", 608)]
    [InlineData(100, 28, 4, 2, 6, 560, "leaf-to-rack", 352)]
    [InlineData(100, 28, 2, 1, 7, 280, "leaf-to-rack leaf-to-spine", 156)]
    [InlineData(6, 9, 1, 2, 0, 120, "readout-to-leaf", 30)]
    public void Bandwidth_follows_the_narrowest_link(
        int readout,
        int racks,
        int pods,
        int planes,
        int spines,
        double gbps,
        string limit,
        long ports
    )
    {
        var network = new LeafSpine(readout, racks, pods, planes, spines, 10);
        Assert.Equal((gbps, limit, ports), (network.DaqGbps, string.Join(' ', network.LimitedBy), network.Ports));
    }

    [Fact]
    public void The_search_finds_what_trying_every_network_finds()
    {
        List<LeafSpine> all =
        [
            .. from pods in LeafSpine.EvenPods(96, 24)
            from planes in Enumerable.Range(1, NetworkRequest.MaxPlanes)
            from spines in Enumerable.Range(0, 30)
            let network = new LeafSpine(96, 24, pods, planes, spines, 10)
            where network.LeafPorts <= 34
            select network,
        ];
        for (int target = 10; target <= 3000; target += 115)
        {
            LeafSpine found = (
                Paper with
                {
                    Readout = 96,
                    Racks = 24,
                    TargetGbps = target,
                    SwitchPorts = 34,
                }
            ).Resolve();
            Assert.True(found.DaqGbps >= target);
            Assert.Equal(all.Where(network => network.DaqGbps >= target).Min(network => network.Ports), found.Ports);
        }
    }

    [Fact]
    public void Impossible_input_is_refused_with_its_cause()
    {
        static void Refuses(NetworkRequest request, string cause) =>
            Assert.Contains(cause, Assert.Throws<InputException>(request.Resolve).Message);

        Refuses(Paper, "--pods is missing");
        Refuses(Paper with { Pods = 3 }, "--pods 1 or 2 or 4");
        Refuses(Paper with { Pods = 2, Spines = 0 }, "without a spine");
        Refuses(Paper with { TargetGbps = 600, Planes = 2 }, "leaf-to-rack links carry 560");
        Refuses(Paper with { TargetGbps = 500, Planes = 2, Pods = 4, Spines = 1 }, "with 1 spines");
        Refuses(Paper with { TargetGbps = 100, SwitchPorts = 16 }, "at least 33 ports");
    }

    [Fact]
    public void What_drains_during_a_burst_needs_no_memory()
    {
        Assert.Equal(1000 * 1520, RelayMemory.Of(1_472_000, 1, null, null)!.QueueBytes);
        Assert.InRange(RelayMemory.Of(1571 << 10, 1, null, null)!.QueueBytes, 12 * ((91 * 1520) + 112), 1623 << 10);
        Assert.Equal(900 * 1520, RelayMemory.Of(1_472_000, 1, 10, null)!.QueueBytes);
        Assert.Equal(1048, RelayMemory.Of(1_472_000, 10, 1, 1000)!.QueueBytes);
    }
}
