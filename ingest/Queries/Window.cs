using SciTS.Core;
using SciTS.Core.Settings;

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
        long? to = TimeOf(given.One("to"), now);
        Window usual = fallback(to);
        var window = new Window(TimeOf(given.One("from"), now) ?? usual.From, to ?? usual.To);
        return window.From <= window.To
            ? window
            : throw new InputException(
                $"The window ends at {Timestamps.Format(window.To)}, before it starts at {Timestamps.Format(window.From)}.",
                $"Give {given.Spell("from")} an earlier time than {given.Spell("to")}."
            );
    }

    /// <summary>The whole buckets of a width that lie inside it, if any do.</summary>
    public Window? WholeBuckets(TimeSpan width)
    {
        Int128 step = width.Nanoseconds();
        Int128 Floor(Int128 time) => time - (((time % step) + step) % step);
        (Int128 from, Int128 to) = (Floor(From + step - 1), Floor(To));
        return from < to ? new Window((long)from, (long)to) : null;
    }

    public override string ToString() => $"from {Timestamps.Format(From)} to {Timestamps.Format(To)}";

    private static long? TimeOf(Setting? setting, long now) =>
        setting?.Text() switch
        {
            null => null,
            "now" => now,
            ['n', 'o', 'w', var sign and ('-' or '+'), .. var length] when Durations.TryParse(length, out TimeSpan offset) => long.CreateSaturating(
                (Int128)now + (sign == '-' ? -offset : offset).Nanoseconds()
            ),
            var text when Timestamps.TryParseClamped(text, out long time) => time,
            var text => throw setting.Error(
                $"cannot be {Printable.Quote(text)}.",
                "Use ISO 8601, such as 2022-01-31T08:00:00Z, or now, or now-15m. In a URL, write a plus sign as %2B."
            ),
        };
}
