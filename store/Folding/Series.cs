using SciTS.Core.Recording;

namespace SciTS.Store.Folding;

/// <summary>One sensor as one query treats it.</summary>
/// <param name="Index">Its place among the query's sensors, which is the order of the answer.</param>
internal sealed record Series(string Name, int Index)
{
    public ulong Id { get; } = SensorNames.IdOf(Name);

    /// <summary>Whether its statistics are weighted by time.</summary>
    public bool IsHeld { get; init; }

    public Needs Needs { get; init; }

    /// <summary>Whether a counter that falls has started again from zero.</summary>
    public bool FallsAreResets { get; init; }

    /// <summary>It has no parts unless the steps are needed.</summary>
    public KnownTimes Known { get; init; } = KnownTimes.None;
}
