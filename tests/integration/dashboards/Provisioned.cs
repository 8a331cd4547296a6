using SciTS.Core.ClickHouse;
using SciTS.Server.Settings;

namespace SciTS.IntegrationTests.Dashboards;

/// <summary>The store as Compose sets it up, holding the <see cref="Experiment"/>.</summary>
public sealed class Provisioned : IAsyncLifetime, IAsyncDisposable
{
    private const string Spare = "scits_demo";

    public ComposeClickHouse ClickHouse { get; } = new();

    public RunningStore Store { get; private set; } = null!;

    /// <summary>Grafana's user.</summary>
    public ClickHouseSession Reader { get; private set; } = null!;

    /// <summary>The same, on the database of <see cref="EmptyStoreAsync"/>.</summary>
    public ClickHouseSession SpareReader { get; private set; } = null!;

    /// <summary>One at a time.</summary>
    public async Task<RunningStore> EmptyStoreAsync(Func<ServeSettings, ServeSettings>? change = null)
    {
        await Store.Sql.ExecuteAsync($"DROP DATABASE IF EXISTS {Spare} SYNC", default);
        return await RunningStore.StartAsync(settings => OnSpare(change?.Invoke(settings) ?? settings));
    }

    public ServeSettings OnSpare(ServeSettings settings) =>
        settings with
        {
            ClickHouse = settings.ClickHouse ?? ClickHouse.Writer,
            Database = Spare,
        };

    public async Task InitializeAsync()
    {
        await ClickHouse.StartAsync();
        Store = await RunningStore.StartAsync(settings => settings with { ClickHouse = ClickHouse.Writer });
        await Experiment.PlantAsync(Store);
        (Reader, SpareReader) = (ClickHouse.Reader("scits"), ClickHouse.Reader(Spare));
    }

    Task IAsyncLifetime.DisposeAsync() => DisposeAsync().AsTask();

    public async ValueTask DisposeAsync()
    {
        Reader?.Dispose();
        SpareReader?.Dispose();
        await (Store?.DisposeAsync() ?? default);
        await ClickHouse.DisposeAsync();
    }
}

[CollectionDefinition(nameof(Provisioned))]
public sealed class ProvisionedShared : ICollectionFixture<Provisioned>;
