using SciTS.Core;

namespace SciTS.Sizing;

/// <summary>
/// A parallel leaf-spine network, after Jereczek et al. (2017), equations 1 to 4. Every readout node sends to every
/// rack.
/// </summary>
/// <param name="Readout">The readout nodes of all pods together. The racks are counted likewise.</param>
/// <param name="Spines">The spine switches in each plane.</param>
internal sealed record LeafSpine(int Readout, int Racks, int Pods, int Planes, int Spines, double LinkGbps)
{
    /// <summary>What each kind of link leaves to one flow, in one plane.</summary>
    private IEnumerable<(string Link, double Gbps)> Shares =>
        [
            ("leaf-to-rack", LinkGbps / Readout),
            ("readout-to-leaf", LinkGbps / Racks),
            ("leaf-to-spine", SpineShareGbps),
        ];

    private double SpineShareGbps
    {
        get
        {
            if (Pods == 1)
            {
                return double.PositiveInfinity;
            }

            double flowsLeavingAPod = (double)(Readout / Pods) * (Racks / Pods) * (Pods - 1);
            return LinkGbps * Spines / flowsLeavingAPod;
        }
    }

    public double FlowGbps => Shares.Min(share => share.Gbps);

    public double DaqGbps => Math.Round((double)Planes * Racks * Readout * FlowGbps, 6);

    public IReadOnlyList<string> LimitedBy =>
        [.. Shares.Where(share => share.Gbps <= FlowGbps * (1 + 1e-9)).Select(share => share.Link)];

    public int LeafPorts => ((Readout + Racks) / Pods) + Spines;

    public int SpinePorts => Spines > 0 ? Pods : 0;

    public long Ports => (long)Planes * Pods * (LeafPorts + Spines);

    public long Switches => (long)Planes * (Pods + Spines);

    /// <summary>With more spines than this, the links of the nodes or the racks are the limit.</summary>
    public int UsefulSpines => SpinesFor(Math.Min(Readout, Racks) * LinkGbps);

    /// <summary>The numbers of pods that share out both the nodes and the racks evenly.</summary>
    public static IEnumerable<int> EvenPods(int readout, int racks) =>
        Enumerable.Range(1, Math.Min(readout, racks)).Where(pods => readout % pods == 0 && racks % pods == 0);

    public static void CheckPods(int readout, int racks, int pods)
    {
        if (readout % pods != 0 || racks % pods != 0)
        {
            throw new InputException(
                $"{readout} readout nodes and {racks} racks cannot be shared out evenly over {pods} pods.",
                $"Give --pods {string.Join(" or ", EvenPods(readout, racks))}, "
                    + $"or round --readout and --racks up to multiples of {pods}."
            );
        }
    }

    /// <summary>The smallest number of spines that carries this rate in one plane.</summary>
    public int SpinesFor(double gbps)
    {
        if (Pods == 1)
        {
            return 0;
        }

        return (int)Math.Clamp(Math.Ceiling((gbps / LinkGbps * (Pods - 1) / Pods / Pods) - 1e-9), 1, 1e9);
    }
}
