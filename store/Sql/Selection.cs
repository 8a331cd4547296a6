namespace SciTS.Store.Sql;

/// <summary>What a view is about: its sensors, its window and buckets, and the tiers that answer.</summary>
/// <param name="Sensors">An SQL array of the sensors' ids.</param>
internal sealed record Selection(string Sensors, SqlWindow Window, Buckets Buckets, IReadOnlyList<TierPart> Plan)
{
    /// <summary>The steps of the sensors that are weighted by time, or null if none is.</summary>
    public Timeline? Held { get; init; }

    // PREWHERE is said outright, because choosing it takes the planner a quarter of a small query's time.
    public string From(TierPart part) =>
        $"FROM {part.Tier.Table}\nPREWHERE sensor_id IN {Sensors} AND {part.TimeCondition}";
}
