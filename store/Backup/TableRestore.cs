using System.Diagnostics;
using System.Text.Json;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Core.Servers;
using SciTS.Store.Schemas;

namespace SciTS.Store.Backup;

/// <summary>Puts a backup's tables into the database on one shard.</summary>
/// <param name="shard">Counted from 0.</param>
public sealed class TableRestore(ServerAddress address, int shard, StoreSettings settings)
{
    private static readonly TimeSpan PingPause = TimeSpan.FromSeconds(1);

    public ServerAddress Address => address;

    /// <summary>
    /// Waits for a ClickHouse that is still starting, as under Compose, and checks that it fits the settings.
    /// </summary>
    public async Task CheckServerAsync(TimeSpan startTimeout, IDisplay display, CancellationToken cancel)
    {
        await WaitUntilItAnswersAsync(startTimeout, display, cancel);
        await ServerProbe.RequireVersionAsync(address, cancel);
        using var server = new ClickHouseSession(address);
        await new Cluster(server, settings, shard).CheckDefinitionAsync(cancel);
    }

    public async Task RefuseUsedDatabaseAsync(CancellationToken cancel)
    {
        using var server = new ClickHouseSession(address);
        if (await HasTablesAsync(server, cancel))
        {
            throw new InputException(
                $"The database '{settings.Database}' at {address} is not empty.",
                "Set 'store.database' to a new name."
            );
        }
    }

    /// <returns>When the database's newest block was made, or 0 if it has none.</returns>
    public async Task<long> LastBlockTimeAsync(CancellationToken cancel)
    {
        using var server = new ClickHouseSession(address);
        if (!await HasTablesAsync(server, cancel))
        {
            return 0;
        }

        // A block's number is its time in microseconds.
        string lastNumber =
            $"SELECT max({Tier.Raw.BlockNumberColumn}) FROM `{settings.Database}`.{Tier.Raw.Table} WHERE "
            + $"sensor_id <= {KnownSensors.LastReservedId}";
        return 1000 * await server.NumberAsync(lastNumber, cancel);
    }

    /// <summary>Creates the tables as they were at the backup's time. The first start migrates them.</summary>
    public Task CreateTablesAsync(Manifest manifest, CancellationToken cancel) =>
        Schema.MigrateAsync(address, settings.Database, cancel, upTo: manifest.Schema);

    public async Task InsertAsync(BackupPart part, Stream rows, CancellationToken cancel)
    {
        using var session = new ClickHouseSession(address, settings.Database);
        using var body = new StreamContent(rows)
        {
            Headers = { ContentEncoding = { ClickHouseSession.ExportEncoding } },
        };

        // Without a token of its own, a block that equals an earlier one would be taken for a repeat.
        string options =
            $"&async_insert=0&optimize_on_insert=0&max_execution_time=0&insert_deduplication_token=restore-{Guid.NewGuid():N}";
        string summary = await session.InsertAsync($"INSERT INTO {part.Table}", body, options, cancel);
        string written = JsonElement.Parse(summary).GetProperty("written_rows").ToString();
        if (written != $"{part.Rows}")
        {
            throw new IOException($"ClickHouse took {written} rows of {part.Name}, which should have {part.Rows}.");
        }
    }

    private async Task<bool> HasTablesAsync(ClickHouseSession server, CancellationToken cancel)
    {
        var tables = new Statement(
            "SELECT count() FROM system.tables WHERE database = {name:String}",
            ("name", settings.Database)
        );
        return await server.NumberAsync(tables, cancel) > 0;
    }

    private async Task WaitUntilItAnswersAsync(TimeSpan timeout, IDisplay display, CancellationToken cancel)
    {
        var waited = Stopwatch.StartNew();
        bool MayPass(Exception error) =>
            ClickHouseErrors.IsFailureOrTimeout(error)
            && !ClickHouseErrors.IsLoginRefusal(error)
            && !cancel.IsCancellationRequested
            && waited.Elapsed < timeout;

        for (int attempt = 0; ; attempt++)
        {
            try
            {
                await ServerProbe.PingAsync(address, cancel);
                return;
            }
            catch (Exception error) when (MayPass(error))
            {
                if (attempt == 0)
                {
                    display.Say(
                        $"Waiting up to {Durations.Format(timeout)} for ClickHouse at {address}. "
                            + $"{ClickHouseErrors.Describe(error)}"
                    );
                }

                await Task.Delay(PingPause, cancel);
            }
        }
    }
}
