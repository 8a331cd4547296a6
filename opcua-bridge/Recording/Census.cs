using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// How a server's variables are. It takes one pass, because each misses the cache for every variable.
/// </summary>
internal sealed class Census
{
    public Census(List<Variable> variables)
    {
        foreach (Variable variable in variables)
        {
            if (variable.IsRecorded)
            {
                Recorded++;
            }

            if (variable.IsFailing)
            {
                Failing++;
            }

            if (variable.IsRecorded && (variable.IsAwaited || variable.Last.Print == 0))
            {
                Awaited++;
            }

            AnyMayReturn |=
                variable is { IsFailing: true, StoreRefusal: null } or { LastStatus: StatusCodes.BadNodeIdUnknown };
            if (Findings.HasTrouble(variable))
            {
                Troubled.Add(variable);
            }
        }
    }

    public int Recorded { get; }

    public int Failing { get; }

    public int Awaited { get; }

    /// <summary>Whether one has a failure that another search may cure.</summary>
    public bool AnyMayReturn { get; }

    public List<Variable> Troubled { get; } = [];
}
