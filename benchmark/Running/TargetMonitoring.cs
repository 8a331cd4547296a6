using SciTS.Benchmark.Measuring;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Results;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Running;

/// <summary>Chooses the Glances that watches a target, and afterwards says what its figures cover.</summary>
internal sealed class TargetMonitoring : IDisposable
{
    private readonly RunPlan plan;
    private readonly TargetChoice target;

    /// <param name="server">The target's server, if it was started for this run.</param>
    /// <param name="localGlances">The Glances that was started for this run, if any.</param>
    public TargetMonitoring(RunPlan plan, TargetChoice target, IManagedServer? server, ServerAddress? localGlances)
    {
        this.plan = plan;
        this.target = target;
        ProcessFilter Processes()
        {
            if (server?.ProcessIds() is { } tree)
            {
                return (id, _) => tree.Contains(id);
            }

            return (_, name) => target.Kind.ProcessNames.Any(part => name.Contains(part, StringComparison.Ordinal));
        }

        ServerAddress? address = plan.UsesLocalGlances(target) ? localGlances : plan.GlancesOf(target);
        if (address is not null)
        {
            Monitor = new ResourceMonitor(address, plan.Workload.GlancesInterval, Processes);
        }
    }

    public ResourceMonitor? Monitor { get; }

    public void Report(RunContext run, TargetResult result)
    {
        result.Monitoring = Describe();
        result.Machine = target.StartsServer ? null : Monitor?.Machine;
        if (Monitor?.Failure is { } failure)
        {
            run.Warn(
                $"Glances failed for {target.Name}, so {(Monitor.Version is null ? "all" : "some")} of its "
                    + $"figures for CPU, memory, disk and network are missing: {failure}",
                "Check that 'glances -w' runs on the server's machine, and its URL and login. "
                    + "The timings do not depend on it."
            );
        }
        else if (Monitor is null && target.Address is { IsLoopback: false } && !plan.Request.NoGlances)
        {
            run.Warn(
                $"{target.Name} is on another machine, and nothing reports its CPU, memory, disk and network.",
                $"Run 'glances -w' there, and add --glances {target.Name}=http://HOST:61208."
            );
        }
    }

    public void Dispose() => Monitor?.Dispose();

    private string Describe()
    {
        if (Monitor?.Version is not { } version)
        {
            return "None.";
        }

        if (target.StartsServer)
        {
            return $"Glances {version}: the machine, and the server's whole process tree.";
        }

        string names = string.Join(" or ", target.Kind.ProcessNames);
        return $"Glances {version}: the machine, and every process there with {names} in its name.";
    }
}
