using SciTS.Core;

namespace SciTS.Demo;

/// <summary>The time [Start, End).</summary>
public readonly record struct Spell(long Start, long End)
{
    public bool Has(long time) => time >= Start && time < End;
}

/// <summary>When the demo's incidents happen.</summary>
/// <param name="began">When its folder was first used. The made-up day ends there.</param>
/// <param name="started">When this run started.</param>
public sealed class Scenario(long began, long started)
{
    internal const long Second = Timestamps.NanosecondsPerSecond,
        Minute = 60 * Second,
        Hour = 60 * Minute;

    /// <summary>The detector's option for its live bursts of loss.</summary>
    internal const string LiveLoss = "20s+500ms/15m";

    /// <summary>From a warm spell's start until the simulated plant is warmest.</summary>
    private const long Warming = 5 * Minute;

    public Spell Day { get; } = new(began - (24 * Hour), began);

    /// <summary>The last 03:12 that the day has, and one that the Overview shows when it opens.</summary>
    public IReadOnlyList<long> LossBursts { get; } = [LastNight(began - (2 * Hour)), began - (45 * Minute)];

    /// <summary>Their starts. Each past one has a burst of loss at its height, and one is under way.</summary>
    public IReadOnlyList<long> WarmSpells => [.. LossBursts.Select(burst => burst - Warming), started - (3 * Minute)];

    /// <summary>A time that the PLC has no history of.</summary>
    public Spell PowerCut { get; } = new(began - (22 * Minute), began - (18 * Minute));

    /// <summary>The PLC is stopped for this time.</summary>
    internal Spell LiveOutage { get; } = new(started + (45 * Second), started + (65 * Second));

    // For two hours a day it would lie before the day's start, and the burst is then put in the middle.
    private static long LastNight(long before)
    {
        DateTime local = Timestamps.ToDateTime(before).ToLocalTime();
        var clock = new TimeSpan(3, 12, 0);
        long night = Timestamps.From(new DateTimeOffset(local.Date.AddDays(local.TimeOfDay < clock ? -1 : 0) + clock));
        return before - night < 21 * Hour ? night : before - (10 * Hour);
    }
}
