using SciTS.Core;

namespace SciTS.Demo;

/// <summary>The time [Start, End).</summary>
public readonly record struct Period(long Start, long End)
{
    public bool Contains(long time) => time >= Start && time < End;
}

/// <summary>When the demo's incidents happen.</summary>
/// <param name="began">When its folder was first used. The made-up day ends there.</param>
/// <param name="started">When this run started.</param>
public sealed class Scenario(long began, long started)
{
    internal const long Second = Timestamps.NanosecondsPerSecond;
    internal const long Minute = 60 * Second;
    internal const long Hour = 60 * Minute;

    /// <summary>The detector's option for its live bursts of loss.</summary>
    internal const string LiveLoss = "20s+500ms/15m";

    /// <summary>From a warm spell's start until the simulated plant is warmest.</summary>
    private const long Warming = 5 * Minute;

    public Period Day { get; } = new(began - (24 * Hour), began);

    /// <summary>The last 03:12 that the day has, and one that the Overview shows when it opens.</summary>
    public IReadOnlyList<long> LossBursts { get; } = [LastNight(began - (2 * Hour)), began - (45 * Minute)];

    /// <summary>When the plant begins to warm: before each burst of loss, and shortly before this run.</summary>
    public IReadOnlyList<long> WarmPeriodStarts =>
        [.. LossBursts.Select(burst => burst - Warming), started - (3 * Minute)];

    /// <summary>A time that the PLC has no history of.</summary>
    public Period PowerCut { get; } = new(began - (22 * Minute), began - (18 * Minute));

    /// <summary>The PLC is stopped for this time.</summary>
    internal Period LiveOutage { get; } = new(started + (45 * Second), started + (65 * Second));

    // For two hours a day it would lie before the day's start, and the burst is then put in the middle.
    private static long LastNight(long before)
    {
        DateTime local = Timestamps.ToDateTime(before).ToLocalTime();
        var clock = new TimeSpan(3, 12, 0);
        DateTime lastNight = local.Date + clock;
        if (lastNight > local)
        {
            lastNight = lastNight.AddDays(-1);
        }

        long night = Timestamps.From(new DateTimeOffset(lastNight));
        return before - night < 21 * Hour ? night : before - (10 * Hour);
    }
}
