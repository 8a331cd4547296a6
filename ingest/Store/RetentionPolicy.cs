using System.Globalization;
using System.Text.RegularExpressions;
using ClickHouse.Driver;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Ingest.Spool;

namespace SciTS.Ingest.Store;

/// <summary>
/// Gives one database's tiers the retention of the settings. A tier that has samples is shortened only on a
/// confirmation, because a slip of the finger would delete them. A time of zero stands for ever.
/// </summary>
internal sealed partial class RetentionPolicy(ServeSettings settings, Action<string> log)
{
    private const int TimeoutExceeded = 159;

    private readonly HashSet<Tier> reported = [];

    /// <summary>What the tables keep, once they have been reached. A tier that is not named keeps everything.</summary>
    public IReadOnlyDictionary<Tier, TimeSpan> InForce { get; private set; } = settings.Retention;

    public static string Describe(TimeSpan retention) =>
        retention == TimeSpan.Zero ? "for ever" : $"for {Durations.Format(retention)}";

    public static async Task<TimeSpan> ReadAsync(ClickHouseSession node, Tier tier, CancellationToken cancel)
    {
        string definition = await node.OneAsync($"SHOW CREATE TABLE {tier.Table}", row => row.GetString(0), cancel);
        Match found = OurTimeToLive().Match(definition);
        return TimeSpan.FromSeconds(
            found.Success ? long.Parse(found.Groups[1].Value, CultureInfo.InvariantCulture) : 0
        );
    }

    /// <summary>In the whole seconds that a table has.</summary>
    public TimeSpan Wanted(Tier tier) =>
        TimeSpan.FromSeconds((long)settings.Retention.GetValueOrDefault(tier).TotalSeconds);

    public async Task ApplyAsync(ClickHouseSession node, CancellationToken cancel)
    {
        Dictionary<Tier, TimeSpan> inForce = [];
        foreach (Tier tier in Tier.All)
        {
            TimeSpan kept = await ApplyAsync(node, tier, cancel);
            if (kept != TimeSpan.Zero)
            {
                inForce[tier] = kept;
            }
        }

        InForce = inForce;
    }

    public async Task<bool> LacksConfirmationAsync(
        ClickHouseSession node,
        Tier tier,
        TimeSpan kept,
        CancellationToken cancel
    )
    {
        TimeSpan wanted = Wanted(tier);
        bool isShorter = wanted != TimeSpan.Zero && (kept == TimeSpan.Zero || wanted < kept);
        bool isConfirmed =
            settings.ConfirmedRetention.GetValueOrDefault(tier) == settings.Retention.GetValueOrDefault(tier);
        return isShorter && !isConfirmed && await node.NumberAsync($"SELECT count() FROM {tier.Table}", cancel) > 0;
    }

    /// <summary>Says what a shorter retention would delete, and how to confirm it.</summary>
    public async Task<(string Problem, string Remedy)> ExplainAsync(
        ClickHouseSession node,
        Tier tier,
        TimeSpan kept,
        CancellationToken cancel
    )
    {
        string wanted = Durations.Format(Wanted(tier));
        string loss = await DescribeLossAsync(node, tier, cancel);
        return (
            $"'retention.{tier.Name}: {wanted}' would delete {loss}. The tier is still kept {Describe(kept)}.",
            $"If that is meant, add 'confirmed: {{ {tier.Name}: {wanted} }}' under 'retention', and restart."
        );
    }

    /// <returns>How long the tier is kept from now on.</returns>
    private async Task<TimeSpan> ApplyAsync(ClickHouseSession node, Tier tier, CancellationToken cancel)
    {
        TimeSpan kept = await ReadAsync(node, tier, cancel);
        TimeSpan wanted = Wanted(tier);

        // Only a change is sent, because it makes ClickHouse go through the whole table.
        if (wanted == kept)
        {
            return kept;
        }

        if (await LacksConfirmationAsync(node, tier, kept, cancel))
        {
            if (!reported.Contains(tier))
            {
                (string problem, string remedy) = await ExplainAsync(node, tier, kept, cancel);
                log($"{problem} {remedy}");
                reported.Add(tier);
            }

            return kept;
        }

        string change =
            wanted == TimeSpan.Zero
                ? "REMOVE TTL"
                : $"MODIFY TTL time + toIntervalSecond({(long)wanted.TotalSeconds}) SETTINGS alter_sync = 0";
        await node.ExecuteAsync($"ALTER TABLE {tier.Table} {change}", cancel);
        log($"The '{tier.Name}' tier is now kept {Describe(wanted)}, and no longer {Describe(kept)}.");
        return wanted;
    }

    private async Task<string> DescribeLossAsync(ClickHouseSession node, Tier tier, CancellationToken cancel)
    {
        long cutoff = (Timestamps.Now / 1_000_000_000) - (long)Wanted(tier).TotalSeconds;
        string before = $"before {DateTimeOffset.FromUnixTimeSeconds(cutoff):yyyy-MM-dd HH:mm} UTC";
        string count = tier == Tier.Raw ? "count()" : "sum(samples)";
        string what = tier == Tier.Raw ? "" : "the rollups of ";
        try
        {
            // Writes wait meanwhile, so a very large table goes uncounted.
            (long samples, string oldest) = await node.OneAsync(
                $"SELECT toInt64({count}), substring(toString(min(time)), 1, 10) FROM {tier.Table} "
                    + $"WHERE sensor_id > {KnownSensors.LastReservedId} AND time < toDateTime64({cutoff}, 0, 'UTC') "
                    + "SETTINGS max_execution_time = 10",
                row => (row.GetInt64(0), row.GetString(1)),
                cancel
            );
            if (samples == 0)
            {
                return $"nothing yet, and later {what}all samples as they reach that age";
            }

            return $"{what}{samples:N0} {(samples == 1 ? "sample" : "samples")} from {before}, back to {oldest}";
        }
        catch (ClickHouseServerException error) when (error.ErrorCode == TimeoutExceeded)
        {
            return $"{what}all samples from {before}";
        }
    }

    [GeneratedRegex(@"^TTL time \+ toIntervalSecond\(([0-9]+)\)$", RegexOptions.Multiline)]
    private static partial Regex OurTimeToLive();
}
