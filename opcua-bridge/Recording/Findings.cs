using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Search;
using SciTS.OpcUa.State;

namespace SciTS.OpcUa.Recording;

/// <summary>Puts into words what is wrong with a recording. Variables with the same trouble share a line.</summary>
internal static class Findings
{
    private const uint BadNotReadable = 0x803A_0000;

    private static readonly TimeSpan NotableSampling = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan NotableSkew = TimeSpan.FromSeconds(2);

    /// <param name="troubled">The variables of which <see cref="HasTrouble"/> is true.</param>
    /// <returns>Each with a key that stays while its numbers and names change.</returns>
    public static IEnumerable<(string Key, Finding Finding)> Of(
        ServerRecording record,
        Poller poller,
        List<Variable> troubled
    )
    {
        ILookup<Trouble, string> troubles = troubled.ToLookup(
            variable => TroubleOf(variable)!,
            variable => variable.Name
        );
        List<(string Key, Finding Finding)> findings = [];
        foreach (Finding finding in record.SearchFindings ?? [])
        {
            findings.Add((finding.Problem, finding));
        }

        foreach (IGrouping<Trouble, string> variables in troubles)
        {
            Trouble trouble = variables.Key;
            string problem = $"{Printable.List([.. variables])}: {trouble.Problem}.";
            findings.Add((trouble.Problem, new Finding(problem, trouble.Remedy, trouble.IsFailure)));
        }

        findings.AddRange(OfServer(record, poller));
        return findings;
    }

    public static bool HasTrouble(Variable variable) =>
        (variable.IsRecorded || variable.IsFailing) && TroubleOf(variable) is not null;

    private static IEnumerable<(string, Finding)> OfServer(ServerRecording record, Poller poller)
    {
        static (string, Finding) Note(string key, string problem, string remedy) =>
            (key, new Finding(problem, remedy, IsFailure: false));

        Counts counts = record.Counts;
        double skew = record.State.Skew / 1e9;
        if (record.Outbox.Blockage is { } blockage)
        {
            yield return (
                "spool",
                new Finding($"Values wait in the server's queues. {blockage.Problem}", blockage.Remedy, IsFailure: true)
            );
        }

        if (Math.Abs(skew) > NotableSkew.TotalSeconds)
        {
            string direction = skew > 0 ? "ahead of" : "behind";
            yield return Note(
                "skew",
                $"The server's clock is {Math.Abs(skew):0.0} s {direction} ours, "
                    + "and its times are stored as they are.",
                "Set both by NTP."
            );
        }

        if (counts.Overflows > 0)
        {
            yield return Note(
                "overflow",
                $"The server's queues have overflowed {counts.Overflows} times.",
                "'scits gaps' lists what was not healed. Raise 'queue_size', if the server allows."
            );
        }

        if (counts.TimesFromServer + counts.TimesFromReceipt > 0)
        {
            yield return Note(
                "times",
                $"Values come with no usable source time: {counts.TimesFromServer} have the server's, "
                    + $"and {counts.TimesFromReceipt} the time of receipt.",
                ""
            );
        }

        foreach (string period in poller.Overrun.Select(Durations.Format))
        {
            yield return Note(
                period,
                $"Polling takes longer than its period of {period}, and goes as fast as it can.",
                "Poll fewer variables, or less often."
            );
        }
    }

    private static Trouble? TroubleOf(Variable variable) =>
        variable switch
        {
            { StoreRefusal: { } refusal } => new(
                $"not recorded, because the store refuses the sensor ({refusal.Cause})",
                $"{refusal.Remedy} Then restart.",
                IsFailure: true
            ),
            { IsFailing: true, IsMissing: true } => new(
                "no longer on the server",
                "It is looked for again for a day. If it is gone for good, exclude it.",
                IsFailure: true
            ),
            { IsFailing: true, Refusal: { } status } => new(
                $"not recorded, because the server answers {StatusCodes.NameOf(status)}",
                "Check the user's rights, or exclude it. It is tried again.",
                IsFailure: true
            ),
            { DecodingProblem: { } problem } => new(
                $"stored as undecoded bytes. {Printable.Escape(problem.TrimEnd('.'))}",
                "Record its members instead, if the server has them as variables.",
                IsFailure: true
            ),
            {
                LastStatus: BadNotReadable
                    or StatusCodes.BadDecodingError
                    or StatusCodes.BadUserAccessDenied
                    or StatusCodes.BadNodeIdUnknown
            } => new(
                $"cannot be read: {StatusCodes.NameOf(variable.LastStatus)}",
                "Check the user's rights, or exclude it.",
                IsFailure: true
            ),
            { IsPolled: true, Found.Capture.Poll: null, PolledFor: { } status } => new(
                $"polled every {Durations.Format(Poller.PeriodOf(variable))}, because the server refuses to "
                    + $"monitor more ({StatusCodes.NameOf(status)}), so changes in between are missed",
                "Raise the server's limits, or set 'poll'."
            ),
            { Item.IsUnfiltered: true } => new(
                "every change is recorded, because the server refuses the deadband",
                "A deadband needs a number, and one in percent a range too."
            ),
            { Item: { Id: not null, QueueSize: <= 1 } } => new(
                "the server keeps no queue, so only the last change of each publishing interval is recorded",
                "Shorten 'publishing'."
            ),
            { Item.Sampling: var revised, Found.Capture.Sampling: var asked }
                when revised > asked && revised >= NotableSampling => new(
                $"the server samples only every {Durations.Format(revised)}, so changes in between are missed",
                "Lower its limit, or accept that with 'sampling'."
            ),
            { Timing: Timing.Shifted } => new(
                "the source's times are more than a minute off the server's clock, and are stored as they are",
                "Set the device's clock, to UTC."
            ),
            { Timing: Timing.Frozen } => new(
                "changes come with no later time. A value that returns at the same time is not stored again",
                "Give the source a finer clock."
            ),
            { HistoryRefusal: { } status } => new(
                $"gaps cannot be healed, because the history answers {StatusCodes.NameOf(status)}",
                "Check the user's rights."
            ),
            _ when StatusCodes.IsBad(variable.LastStatus) => new(
                $"the status is {StatusCodes.NameOf(variable.LastStatus)}, which is recorded",
                ""
            ),
            _ => null,
        };

    private sealed record Trouble(string Problem, string Remedy, bool IsFailure = false);
}
