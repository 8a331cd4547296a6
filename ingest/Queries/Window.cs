using SciTS.Core;

namespace SciTS.Ingest.Queries;

/// <summary>The times [From, To), in nanoseconds.</summary>
internal readonly record struct Window(long From, long To)
{
    public static readonly Window AllTime = new(long.MinValue, long.MaxValue);

    /// <summary>All time is longer than a signed 64-bit number holds.</summary>
    public Int128 Length => (Int128)To - From;

    /// <param name="fallback">Gives what is not named, from the end if that is.</param>
    public static Window Read(Parameters given, Func<long?, Window> fallback)
    {
        long now = Timestamps.Now;
        long? to = given.One("to")?.Time(now);
        Window usual = fallback(to);
        var window = new Window(given.One("from")?.Time(now) ?? usual.From, to ?? usual.To);
        if (window.From <= window.To)
        {
            return window;
        }

        throw new InputException(
            $"The window ends at {Timestamps.Format(window.To)}, before it starts at {Timestamps.Format(window.From)}.",
            $"Give {given.Spell("from")} an earlier time than {given.Spell("to")}."
        );
    }

    /// <summary>The whole buckets of a width that lie inside it, if any do.</summary>
    public Window? WholeBuckets(TimeSpan width)
    {
        Int128 step = width.Nanoseconds();
        Int128 Floor(Int128 time) => time - (((time % step) + step) % step);
        Int128 from = Floor(From + step - 1);
        Int128 to = Floor(To);
        return from < to ? new Window((long)from, (long)to) : null;
    }

    public override string ToString() => $"from {Timestamps.Format(From)} to {Timestamps.Format(To)}";
}
