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
internal sealed class ValueIntake(RecordingState state, SampleWriter writer, GapTracker gaps, Counts counts)
{
    /// <summary>A source time that is further off than this is by another clock.</summary>
    public const long MaxLag = 60 * Timestamps.NanosecondsPerSecond;

    /// <returns>
    /// Its source time if it is a change that says when it happened, or else <see cref="long.MaxValue"/>.
    /// </returns>
    public long Take(Variable variable, in DataValue value, in Arrival arrival)
    {
        bool hasSourceTime = value.SourceTime != 0;
        var stamp = ValueStamp.Of(value, TimeOf(value, arrival));
        ValueStamp last = variable.Last;
        NoteDrops(variable, value, stamp, arrival);

        // The same value with a new source time is a new sample, unless it was only read again.
        bool isFirst = variable.AwaitsFirstValue || variable.SuspectedLoss is not null;
        bool wasReadAgain = variable.Item is null
            ? !isFirst || !hasSourceTime
            : variable.AwaitsFirstValue && !hasSourceTime;
        bool isRepeat = stamp.Hash == last.Hash && (stamp.Time == last.Time || wasReadAgain);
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
            writer.Write(variable, value, stamp.Time, isNewest: true);
            if (!hasSourceTime && value.ServerTime != 0)
            {
                counts.TimesFromServer++;
            }

            if (!hasSourceTime && value.ServerTime == 0)
            {
                counts.TimesFromReceipt++;
            }

            Timing timing = TimingOf(variable, stamp, isFirst, arrival);
            variable.LastNumber = double.NaN;
            if (variable.Item is null && ValueDecoder.TryNumber(value, out SampleValue number))
            {
                variable.LastNumber = number.Number;
            }

            state.Changed(variable, timing == variable.Timing ? Unsaved.LastValue : Unsaved.All);
            variable.Last = stamp;
            variable.Timing = timing;
        }

        variable.AwaitsFirstValue = false;
        variable.LastStatus = value.Status;
        if (variable.SuspectedLoss is not null)
        {
            // A value that was not stored must not be left out of the history as well.
            gaps.EndSuspicion(variable, last, stamp == variable.Last ? stamp : stamp with { Hash = 0 }, arrival.SentAt);
        }

        if (!isFirst && hasSourceTime && stamp.Time > last.Time && variable.Timing != Timing.Shifted)
        {
            return stamp.Time;
        }

        return long.MaxValue;
    }

    /// <summary>Notes a queue that may have dropped values between these two, both of which have been taken.</summary>
    public void NoteUnmarkedDrops(Variable variable, ValueStamp before, ValueStamp first, in Arrival arrival)
    {
        long since =
            before.Hash != 0 && before.Time < first.Time ? before.Time : Math.Min(arrival.KnownUntil, first.Time);
        if (since < first.Time)
        {
            counts.Overflows++;
            variable.SuspectedLoss = new SuspectedLoss(since, GapTracker.FullQueue, Outage: null);
            gaps.EndSuspicion(variable, before, first, arrival.SentAt);
        }
    }

    private static long TimeOf(in DataValue value, in Arrival arrival)
    {
        if (value.SourceTime != 0)
        {
            return value.SourceTime;
        }

        return value.ServerTime != 0 ? value.ServerTime : arrival.ReceivedAt;
    }

    // A first or a polled value may be of any age, and one that had to wait too.
    private static Timing TimingOf(Variable variable, ValueStamp stamp, bool isFirst, in Arrival arrival)
    {
        if (variable.Last.Hash != 0 && stamp.Time <= variable.Last.Time)
        {
            return Timing.Frozen;
        }

        if (stamp.Time > arrival.SentAt + MaxLag)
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

        if (stamp.Time < arrival.KnownUntil - MaxLag)
        {
            return Timing.Shifted;
        }

        if (stamp.Time <= arrival.KnownUntil)
        {
            return Timing.Behind;
        }

        return Timing.Timely;
    }

    // A server applies the deadband to a subscription, but not to a reading.
    private static bool IsInDeadband(Variable variable, in DataValue value)
    {
        if (variable.Found is not { Capture.Deadband: > 0 } found || value.Status != variable.LastStatus)
        {
            return false;
        }

        double? width = found.Capture.Deadband;
        if (found.Capture.IsPercent)
        {
            width = width / 100 * (found.Properties.Range.High - found.Properties.Range.Low);
        }

        return ValueDecoder.TryNumber(value, out SampleValue number)
            && Math.Abs(number.Number - variable.LastNumber) <= width;
    }

    private void NoteDrops(Variable variable, in DataValue value, ValueStamp stamp, in Arrival arrival)
    {
        // A queue of one drops values without saying so.
        bool overflowed = StatusCodes.IsAfterOverflow(value.Status);
        if (overflowed || (arrival.IsLate && !variable.AwaitsFirstValue && variable.Item is { QueueSize: <= 1 }))
        {
            if (overflowed)
            {
                counts.Overflows++;
            }

            bool isSourceBehind =
                stamp.Time <= arrival.KnownUntil && stamp.Time > variable.Last.Time && variable.Last.Hash != 0;
            string cause = overflowed ? GapTracker.Overflow : GapTracker.NoQueue;
            Outage? outage = state.OpenOutage is null ? null : gaps.Lose(cause, arrival.KnownUntil);
            gaps.Suspect(variable, isSourceBehind ? variable.Last.Time : arrival.KnownUntil, cause, outage);
        }
    }
}
