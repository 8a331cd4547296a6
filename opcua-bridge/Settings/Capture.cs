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

    public static Capture Read(Section keys, Capture inherited)
    {
        Capture capture = inherited;
        if (keys["sampling"] is { } sampling)
        {
            capture = capture with
            {
                Sampling = OrOff(sampling, "fastest", TimeSpan.FromMilliseconds(1)) ?? TimeSpan.Zero,
            };
        }

        if (keys["queue_size"] is { } queueSize)
        {
            capture = capture with { QueueSize = (uint)queueSize.WholeNumber(2, 1_000_000) };
        }

        if (keys["deadband"] is { } deadband)
        {
            capture = capture with { Deadband = ReadDeadband(deadband), IsPercent = deadband.Text().EndsWith('%') };
        }

        if (keys["poll"] is { } poll)
        {
            capture = capture with { Poll = OrOff(poll, "off", TimeSpan.FromMilliseconds(10)) };
        }

        return capture;
    }

    private static TimeSpan? OrOff(Setting setting, string word, TimeSpan min)
    {
        string text = setting.Text();
        bool isZero = text == "0" || (Durations.TryParse(text, out TimeSpan time) && time == TimeSpan.Zero);
        if (isZero || text.Equals(word, StringComparison.OrdinalIgnoreCase))
        {
            return null;
        }

        return setting.Duration(min, TimeSpan.FromDays(1));
    }

    private static double ReadDeadband(Setting setting)
    {
        bool isPercent = setting.Text().EndsWith('%');
        double width = (setting with { Content = setting.Text().TrimEnd('%') }).Number();
        if (width >= 0 && (width <= 100 || !isPercent))
        {
            return width;
        }

        throw setting.Error(
            $"cannot be '{setting.Text()}'.",
            "Use a number in the variable's unit, such as 0.01, or a share of its range, such as 0.5%."
        );
    }
}
