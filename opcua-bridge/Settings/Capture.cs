using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.OpcUa.Settings;

/// <summary>How a variable's values are obtained. The default is every change.</summary>
internal sealed record Capture
{
    public static IReadOnlyList<string> Keys { get; } = ["sampling", "queue_size", "deadband", "poll"];

    /// <summary>Zero for each change, or as fast as the server can.</summary>
    public TimeSpan Sampling { get; init; }

    /// <summary>Null to go by the number of variables.</summary>
    public uint? QueueSize { get; init; }

    public double Deadband { get; init; }

    /// <summary>Whether the deadband is a share of the variable's range.</summary>
    public bool IsPercent { get; init; }

    /// <summary>Null for a subscription.</summary>
    public TimeSpan? Poll { get; init; }

    /// <summary>Tells, across a restart, whether an item on the server was made with these settings.</summary>
    public string Key => $"{Sampling.Ticks} {QueueSize} {Deadband:R} {IsPercent}";

    public static Capture Read(Section keys, Capture inherited) =>
        new()
        {
            Sampling = keys["sampling"] is not { } sampling
                ? inherited.Sampling
                : OrOff(sampling, "fastest", TimeSpan.FromMilliseconds(1)) ?? TimeSpan.Zero,
            QueueSize = (uint?)keys["queue_size"]?.WholeNumber(2, 1_000_000) ?? inherited.QueueSize,
            Deadband = keys["deadband"] is { } deadband ? ReadDeadband(deadband) : inherited.Deadband,
            IsPercent = keys["deadband"]?.Text().EndsWith('%') ?? inherited.IsPercent,
            Poll = keys["poll"] is { } poll ? OrOff(poll, "off", TimeSpan.FromMilliseconds(10)) : inherited.Poll,
        };

    private static TimeSpan? OrOff(Setting setting, string word, TimeSpan least)
    {
        if (
            setting.Text().Equals(word, StringComparison.OrdinalIgnoreCase)
            || setting.Text() == "0"
            || (Durations.TryParse(setting.Text(), out TimeSpan time) && time == TimeSpan.Zero)
        )
        {
            return null;
        }

        return setting.Duration(least, TimeSpan.FromDays(1));
    }

    private static double ReadDeadband(Setting setting)
    {
        if (
            (setting with { Content = setting.Text().TrimEnd('%') }).Number() is >= 0 and var width
            && (width <= 100 || !setting.Text().EndsWith('%'))
        )
        {
            return width;
        }

        throw setting.Error(
            $"cannot be '{setting.Text()}'.",
            "Use a number in the variable's unit, such as 0.01, or a share of its range, such as 0.5%."
        );
    }
}
