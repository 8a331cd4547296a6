using Microsoft.Extensions.Logging.Abstractions;
using SciTS.Core;
using SciTS.Core.Checking;
using SciTS.Core.ClickHouse;
using SciTS.Core.Servers;
using SciTS.Store.Backup;
using SciTS.Store.Schemas;

namespace SciTS.Store.Checks;

/// <summary>
/// Checks the tables of one shard whose schema is up to date, and adds to <paramref name="findings"/>.
/// </summary>
internal sealed class TableChecks(
    ClickHouseSession database,
    ServerAddress address,
    StoreSettings settings,
    List<Diagnosis> findings
)
{
    // ClickHouse slows inserts down at 1,000 parts in a partition.
    private const int ManyParts = 300;
    private const int NormalPartsPerMonth = 20;
    private const long MinFreeBytes = 10_000_000_000;

    public async Task RunAsync(CancellationToken cancel)
    {
        List<TableSize> sizes = await database.RowsAsync(
            "SELECT name, toInt64(ifNull(total_bytes, 0)), toInt64(ifNull(active_parts, "
                + "0)) FROM system.tables WHERE database = currentDatabase()",
            row => new TableSize(row.GetString(0), row.GetInt64(1), row.GetInt64(2)),
            cancel
        );
        List<string> missing = [.. Schema.Tables.Concat(Migration.ViewNames).Except(sizes.Select(table => table.Name))];
        if (missing.Count > 0)
        {
            findings.Add(
                Diagnosis.Problem(
                    $"{address} lacks {Printable.List(missing)}.",
                    "Attach or rename it back, or restore a backup."
                )
            );
            return;
        }

        List<TableSize> ours = sizes.FindAll(table => Schema.Tables.Contains(table.Name));
        double gigabytes = ours.Sum(table => table.Bytes) / 1e9;
        findings.Add(
            Diagnosis.Ok($"Its schema has version {Migration.Newest}, and its tables take {gigabytes:0.00} GB.")
        );
        foreach (TableSize table in ours.Where(table => table.Parts > ManyParts))
        {
            await CheckMergesAsync(table, cancel);
        }

        if (sizes.Exists(table => table.Name.StartsWith(TableSnapshot.TablePrefix, StringComparison.Ordinal)))
        {
            findings.Add(
                Diagnosis.Warning(
                    $"A backup's tables, {TableSnapshot.TablePrefix}*, hold on to disk space.",
                    "Unless a backup is under way, drop them. The next backup does too."
                )
            );
        }

        foreach (Tier tier in Tier.All)
        {
            await CheckRetentionAsync(tier, cancel);
        }

        await CheckDiskAsync(ours.Single(table => table.Name == Tier.Raw.Table).Bytes, cancel);
    }

    private async Task CheckMergesAsync(TableSize table, CancellationToken cancel)
    {
        long months = await database.NumberAsync(
            $"SELECT count() FROM (SELECT count() FROM {table.Name} GROUP BY _partition_id)",
            cancel
        );
        if (table.Parts > ManyParts + (NormalPartsPerMonth * months))
        {
            findings.Add(
                Diagnosis.Warning(
                    $"'{table.Name}' has {table.Parts} parts, so its merges are behind.",
                    "Give ClickHouse more free disk or processors, or add a shard."
                )
            );
        }
    }

    private async Task CheckRetentionAsync(Tier tier, CancellationToken cancel)
    {
        var policy = new RetentionPolicy(settings, NullLogger.Instance);
        TimeSpan current = await RetentionPolicy.ReadAsync(database, tier.Table, cancel);
        if (await policy.LacksConfirmationAsync(database, tier, current, cancel))
        {
            (string problem, string remedy) = await policy.ExplainAsync(database, tier, current, cancel);
            findings.Add(Diagnosis.Warning(problem, remedy));
        }
        else if (current != policy.Wanted(tier))
        {
            findings.Add(
                Diagnosis.Warning(
                    $"The '{tier.Name}' tier is kept {RetentionPolicy.Describe(current)}, and a start with these "
                        + $"settings keeps it {RetentionPolicy.Describe(policy.Wanted(tier))}.",
                    "Check 'retention'. Every 'scits serve' of one store needs the same."
                )
            );
        }
    }

    private async Task CheckDiskAsync(long sampleBytes, CancellationToken cancel)
    {
        (long free, long total) = await database.OneAsync(
            "SELECT toInt64(filesystemAvailable()), toInt64(filesystemCapacity())",
            row => (row.GetInt64(0), row.GetInt64(1)),
            cancel
        );

        // A merge needs room for a second copy of its parts.
        long needed = Math.Min(total / 10, Math.Max(sampleBytes, MinFreeBytes));
        if (free < needed)
        {
            findings.Add(
                Diagnosis.Warning(
                    $"Its disk has only {free / 1e9:0.0} GB free.",
                    "Free some space, set a 'retention', or add a shard."
                )
            );
        }
        else
        {
            findings.Add(Diagnosis.Ok($"Its disk has {free / 1e9:0.0} GB free."));
        }
    }

    private sealed record TableSize(string Name, long Bytes, long Parts);
}
