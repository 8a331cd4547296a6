using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>
/// Counts a server's variables by their state. It takes one pass, because each pass misses the CPU's cache for every
/// variable.
/// </summary>
internal sealed class VariableCounts
{
    public VariableCounts(List<Variable> variables)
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

            if (variable.IsRecorded && (variable.AwaitsFirstValue || variable.Last.Hash == 0))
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

    /// <summary>Whether a variable has a failure that another search may cure.</summary>
    public bool AnyMayReturn { get; }

    public List<Variable> Troubled { get; } = [];
}
