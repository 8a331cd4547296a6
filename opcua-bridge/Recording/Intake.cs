using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.State;
using SciTS.OpcUa.Values;

namespace SciTS.OpcUa.Recording;

/// <summary>What is known of the message or reading that a value came in.</summary>
/// <param name="SentAt">By the server's clock.</param>
/// <param name="KnownUntil">Every change before it was taken from earlier messages.</param>
/// <param name="IsLate">Whether the server had to hold the value for longer than it usually does.</param>
internal readonly record struct Arrival(long SentAt, long ReceivedAt, long KnownUntil, bool IsLate = false);

/// <summary>Decides for each live value whether it is new, and whether changes may be missing before it.</summary>
internal sealed class Intake(RecordingState state, SampleWriter writer, GapKeeper gaps, Counts counts)
{
    /// <summary>A source time that is further off than this is by another clock.</summary>
    public const long LongestLag = 60 * Timestamps.NanosecondsPerSecond;

    /// <returns>
    /// Its source time if it is a change that says when it happened, or else <see cref="long.MaxValue"/>.
    /// </returns>
    public long Take(Variable variable, in DataValue value, in Arrival arrival)
    {
        bool hasSourceTime = value.SourceTime != 0;
        var mark = Mark.Of(
            value,
            hasSourceTime ? value.SourceTime
                : value.ServerTime != 0 ? value.ServerTime
                : arrival.ReceivedAt
        );
        Mark last = variable.Last;
        NoteDrops(variable, value, mark, arrival);

        // The same value with a new source time is a new sample, unless it was only read again.
        bool isFirst = variable.IsAwaited || variable.Doubt is not null;
        bool wasReadAgain = variable.Item is null ? !isFirst || !hasSourceTime : variable.IsAwaited && !hasSourceTime;
        bool isRepeat = mark.Print == last.Print && (mark.Time == last.Time || wasReadAgain);
        if (isRepeat || (variable.Item is null && !isFirst && IsInDeadband(variable, value)))
        {
            if (isFirst || variable.Item is not null)
            {
                counts.ValuesRepeated++;
            }

            writer.Recognise(variable, value);
        }
        else
        {
            writer.Write(variable, value, mark.Time, isNewest: true);
            if (!hasSourceTime && value.ServerTime != 0)
            {
                counts.TimesFromServer++;
            }

            if (!hasSourceTime && value.ServerTime == 0)
            {
                counts.TimesFromReceipt++;
            }

            Timing timing = TimingOf(variable, mark, isFirst, arrival);
            variable.LastNumber =
                variable.Item is null && ValueDecoder.TryNumber(value, out SampleValue number)
                    ? number.Number
                    : double.NaN;
            state.Changed(variable, timing == variable.Timing ? Unsaved.Mark : Unsaved.All);
            variable.Last = mark;
            variable.Timing = timing;
        }

        variable.IsAwaited = false;
        variable.LastStatus = value.Status;
        if (variable.Doubt is not null)
        {
            // One that was not stored must not be left out of the history as well.
            gaps.EndDoubt(variable, last, mark == variable.Last ? mark : mark with { Print = 0 }, arrival.SentAt);
        }

        if (!isFirst && hasSourceTime && mark.Time > last.Time && variable.Timing != Timing.Shifted)
        {
            return mark.Time;
        }

        return long.MaxValue;
    }

    /// <summary>For a queue that may have dropped values between these two, both of which have been taken.</summary>
    public void NoteUnmarkedDrops(Variable variable, Mark before, Mark first, in Arrival arrival)
    {
        long since =
            before.Print != 0 && before.Time < first.Time ? before.Time : Math.Min(arrival.KnownUntil, first.Time);
        if (since < first.Time)
        {
            counts.Overflows++;
            variable.Doubt = new Doubt(since, GapKeeper.FullQueue, Outage: null);
            gaps.EndDoubt(variable, before, first, arrival.SentAt);
        }
    }

    // A first or a polled value may be of any age, and one that had to wait too.
    private static Timing TimingOf(Variable variable, Mark mark, bool isFirst, in Arrival arrival)
    {
        if (variable.Last.Print != 0 && mark.Time <= variable.Last.Time)
        {
            return Timing.Frozen;
        }

        if (mark.Time > arrival.SentAt + LongestLag)
        {
            return Timing.Shifted;
        }

        if (isFirst || variable.Item is null)
        {
            if (variable.Timing == Timing.Frozen)
            {
                return Timing.Timely;
            }

            return variable.Timing;
        }

        if (mark.Time < arrival.KnownUntil - LongestLag)
        {
            return Timing.Shifted;
        }

        if (mark.Time <= arrival.KnownUntil)
        {
            return Timing.Behind;
        }

        return Timing.Timely;
    }

    // A server applies the deadband to a subscription, but not to a reading.
    private static bool IsInDeadband(Variable variable, in DataValue value) =>
        variable.Found is { Capture: { Deadband: > 0 } capture, Properties.Range: var range }
        && value.Status == variable.LastStatus
        && ValueDecoder.TryNumber(value, out SampleValue number)
        && Math.Abs(number.Number - variable.LastNumber)
            <= (capture.IsPercent ? capture.Deadband / 100 * (range.High - range.Low) : capture.Deadband);

    private void NoteDrops(Variable variable, in DataValue value, Mark mark, in Arrival arrival)
    {
        // A queue of one drops values without saying so.
        bool overflowed = StatusCodes.IsAfterOverflow(value.Status);
        if (overflowed || (arrival.IsLate && !variable.IsAwaited && variable.Item is { QueueSize: <= 1 }))
        {
            if (overflowed)
            {
                counts.Overflows++;
            }

            bool isSourceBehind =
                mark.Time <= arrival.KnownUntil && mark.Time > variable.Last.Time && variable.Last.Print != 0;
            string cause = overflowed ? GapKeeper.Overflow : GapKeeper.NoQueue;
            Outage? outage = state.OpenOutage is null ? null : gaps.Lose(cause, arrival.KnownUntil);
            gaps.Doubt(variable, isSourceBehind ? variable.Last.Time : arrival.KnownUntil, cause, outage);
        }
    }
}
