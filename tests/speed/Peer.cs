using System.Text.Json;

namespace SciTS.Speed;

/// <summary>A database that the store is held against. Each takes line protocol, as the store does.</summary>
/// <param name="IngestTarget">How many times its rate the store is to reach.</param>
internal abstract record Peer(string Name, string Service, double IngestTarget)
{
    public static Peer Influx { get; } = new InfluxPeer();

    public static Peer Victoria { get; } = new VictoriaPeer();

    public virtual Task CreateAsync(HttpClient http, string database) => Task.CompletedTask;

    /// <summary>Returns when all that it has acknowledged can be queried.</summary>
    public virtual Task FlushAsync(HttpClient http) => Task.CompletedTask;

    /// <summary>Counts the samples of a <see cref="Replay"/>.</summary>
    public abstract Task<long> CountAsync(HttpClient http, string database);

    private sealed record InfluxPeer() : Peer("InfluxDB", "influxdb", IngestTarget: 5)
    {
        public override async Task CreateAsync(HttpClient http, string database) =>
            (await http.PostAsync($"query?q=CREATE+DATABASE+{database}", null)).EnsureSuccessStatusCode().Dispose();

        public override async Task<long> CountAsync(HttpClient http, string database)
        {
            string answer = await http.GetStringAsync($"query?db={database}&q=SELECT+count(value)+FROM+sensor_data");
            JsonElement series = JsonElement.Parse(answer).GetProperty("results")[0].GetProperty("series")[0];
            return series.GetProperty("values")[0][1].GetInt64();
        }
    }

    private sealed record VictoriaPeer() : Peer("VictoriaMetrics", "victoriametrics", IngestTarget: 2.5)
    {
        public override Task FlushAsync(HttpClient http) => http.GetStringAsync("internal/force_flush");

        public override async Task<long> CountAsync(HttpClient http, string database)
        {
            const string Export =
                "api/v1/export/csv?match[]=sensor_data_value&start=0&format=__value__&reduce_mem_usage=1";
            using var rows = new StreamReader(await http.GetStreamAsync(Export));
            long count = 0;
            while (await rows.ReadLineAsync() is not null)
            {
                count++;
            }

            return count;
        }
    }
}
