namespace SciTS.Store;

/// <summary>A table of samples at one resolution.</summary>
/// <param name="Name">Its key under <c>retention</c> in the settings.</param>
/// <param name="Width">The width of its buckets, which is zero for raw samples.</param>
public sealed record Tier(string Name, string Table, TimeSpan Width)
{
    public static readonly Tier Raw = new("raw", "samples", TimeSpan.Zero);
    public static readonly Tier Minute = new("minute", "rollup_minute", TimeSpan.FromMinutes(1));
    public static readonly Tier Hour = new("hour", "rollup_hour", TimeSpan.FromHours(1));

    /// <summary>The finest comes first.</summary>
    public static readonly IReadOnlyList<Tier> Rollups = [Minute, Hour];

    public static readonly IReadOnlyList<Tier> All = [Raw, .. Rollups];

    /// <summary>For a rollup: the table that has its buckets weighted by time, for held sensors.</summary>
    internal string StepsTable => $"steps_{Name}";

    /// <summary>The column in which a commit marker has its block's number.</summary>
    internal string BlockNumberColumn => this == Raw ? "value" : "highest";
}
