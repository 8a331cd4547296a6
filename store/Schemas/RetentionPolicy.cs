using System.Globalization;
using System.Text.RegularExpressions;
using Microsoft.Extensions.Logging;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Store.Schemas;

/// <summary>
/// Gives one database's tiers the retention of the settings. A tier that has samples is shortened only after a
/// confirmation, because a typing mistake would delete them. A retention of zero stands for keeping everything.
/// </summary>
internal sealed partial class RetentionPolicy(StoreSettings settings, ILogger logger)
{
    private readonly HashSet<Tier> loggedAsUnconfirmed = [];

    /// <summary>What the tables keep, once they have been reached. A tier that is not named keeps everything.</summary>
    public IReadOnlyDictionary<Tier, TimeSpan> InForce { get; private set; } = settings.Retention;

    public static string Describe(TimeSpan retention) =>
        retention == TimeSpan.Zero ? "for ever" : $"for {Durations.Format(retention)}";

    /// <summary>Reads how long a table keeps its rows now.</summary>
    public static async Task<TimeSpan> ReadAsync(ClickHouseSession session, string table, CancellationToken cancel)
    {
        string definition = await session.OneAsync($"SHOW CREATE TABLE {table}", row => row.GetString(0), cancel);
        Match clause = TimeToLiveClause().Match(definition);
        if (!clause.Success)
        {
            return TimeSpan.Zero;
        }

        return TimeSpan.FromSeconds(long.Parse(clause.Groups[1].Value, CultureInfo.InvariantCulture));
    }

    /// <summary>Gives the retention of the settings, in the whole seconds that a table has.</summary>
    public TimeSpan Wanted(Tier tier) =>
        TimeSpan.FromSeconds((long)settings.Retention.GetValueOrDefault(tier).TotalSeconds);

    public async Task ApplyAsync(ClickHouseSession session, CancellationToken cancel)
    {
        Dictionary<Tier, TimeSpan> inForce = [];
        foreach (Tier tier in Tier.All)
        {
            TimeSpan retention = await ApplyAsync(session, tier, cancel);
            if (tier != Tier.Raw && await ReadAsync(session, tier.StepsTable, cancel) != retention)
            {
                await session.ExecuteAsync($"ALTER TABLE {tier.StepsTable} {TimeToLiveChange(retention)}", cancel);
            }

            if (retention != TimeSpan.Zero)
            {
                inForce[tier] = retention;
            }
        }

        InForce = inForce;
    }

    public async Task<bool> LacksConfirmationAsync(
        ClickHouseSession session,
        Tier tier,
        TimeSpan current,
        CancellationToken cancel
    )
    {
        TimeSpan wanted = Wanted(tier);
        bool isShorter = wanted != TimeSpan.Zero && (current == TimeSpan.Zero || wanted < current);
        bool isConfirmed =
            settings.ConfirmedRetention.GetValueOrDefault(tier) == settings.Retention.GetValueOrDefault(tier);
        if (!isShorter || isConfirmed)
        {
            return false;
        }

        return await session.NumberAsync($"SELECT count() FROM {tier.Table}", cancel) > 0;
    }

    /// <summary>Says what a shorter retention would delete, and how to confirm it.</summary>
    public async Task<(string Problem, string Remedy)> ExplainAsync(
        ClickHouseSession session,
        Tier tier,
        TimeSpan current,
        CancellationToken cancel
    )
    {
        string wanted = Durations.Format(Wanted(tier));
        string loss = await DescribeLossAsync(session, tier, cancel);
        return (
            $"'retention.{tier.Name}: {wanted}' would delete {loss}. The tier is still kept {Describe(current)}.",
            $"If that is meant, add 'confirmed: {{ {tier.Name}: {wanted} }}' under 'retention', and restart."
        );
    }

    /// <returns>How long the tier is kept from now on.</returns>
    private async Task<TimeSpan> ApplyAsync(ClickHouseSession session, Tier tier, CancellationToken cancel)
    {
        TimeSpan current = await ReadAsync(session, tier.Table, cancel);
        TimeSpan wanted = Wanted(tier);

        // Only a change is sent, because it makes ClickHouse go through the whole table.
        if (wanted == current)
        {
            return current;
        }

        if (await LacksConfirmationAsync(session, tier, current, cancel))
        {
            if (!loggedAsUnconfirmed.Contains(tier))
            {
                (string problem, string remedy) = await ExplainAsync(session, tier, current, cancel);
                logger.RetentionUnconfirmed(problem, remedy);
                loggedAsUnconfirmed.Add(tier);
            }

            return current;
        }

        await session.ExecuteAsync($"ALTER TABLE {tier.Table} {TimeToLiveChange(wanted)}", cancel);
        logger.RetentionChanged(tier.Name, Describe(wanted), Describe(current));
        return wanted;
    }

    private static string TimeToLiveChange(TimeSpan retention)
    {
        if (retention == TimeSpan.Zero)
        {
            return "REMOVE TTL";
        }

        return $"MODIFY TTL time + toIntervalSecond({(long)retention.TotalSeconds}) SETTINGS alter_sync = 0";
    }

    private async Task<string> DescribeLossAsync(ClickHouseSession session, Tier tier, CancellationToken cancel)
    {
        long cutoff = (Timestamps.Now / Timestamps.NanosecondsPerSecond) - (long)Wanted(tier).TotalSeconds;
        string before = $"before {DateTimeOffset.FromUnixTimeSeconds(cutoff):yyyy-MM-dd HH:mm} UTC";
        string count = tier == Tier.Raw ? "count()" : "sum(samples)";
        string rollupsOf = tier == Tier.Raw ? "" : "the rollups of ";
        try
        {
            // Writes wait meanwhile, so a very large table goes uncounted.
            (long samples, string oldest) = await session.OneAsync(
                $"SELECT toInt64({count}), substring(toString(min(time)), 1, 10) FROM {tier.Table} "
                    + $"WHERE sensor_id > {KnownSensors.LastReservedId} AND time < toDateTime64({cutoff}, 0, 'UTC') "
                    + "SETTINGS max_execution_time = 10",
                row => (row.GetInt64(0), row.GetString(1)),
                cancel
            );
            return samples switch
            {
                0 => $"nothing yet, and later {rollupsOf}all samples as they reach that age",
                1 => $"{rollupsOf}1 sample from {before}, back to {oldest}",
                _ => $"{rollupsOf}{samples:N0} samples from {before}, back to {oldest}",
            };
        }
        catch (Exception error) when (ClickHouseErrors.CodeOf(error) == ClickHouseErrors.TimeoutExceeded)
        {
            return $"{rollupsOf}all samples from {before}";
        }
    }

    [GeneratedRegex(@"^TTL time \+ toIntervalSecond\(([0-9]+)\)$", RegexOptions.Multiline)]
    private static partial Regex TimeToLiveClause();
}
