using System.Text.Json;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Core.Servers;

namespace SciTS.IntegrationTests.Store;

public class NameFilterTests
{
    private const int Sensors = 200,
        Hours = 1000;

    [Fact]
    public async Task A_filter_on_a_name_reads_no_more_rows_of_a_view_than_one_on_its_id()
    {
        await using RunningStore store = await RunningStore.StartAsync();
        var delivery = new Delivery();
        for (int sensor = 0; sensor < Sensors; sensor++)
        {
            ulong id = delivery.Announce(new SensorChange($"s{sensor}"));
            for (int hour = 0; hour < Hours; hour++)
            {
                delivery.Samples.Add(id, TimeSpan.FromHours(hour).Nanoseconds(), SampleValue.Of((double)sensor));
            }
        }

        await store.WriteAsync(delivery);
        IManagedServer engine = store.Server.Pipeline.Engine!;
        using HttpClient reader = HttpClients.For(
            new ServerAddress
            {
                Endpoint = engine.Address.Endpoint,
                User = engine.ReadOnlyLogin!.User,
                Password = engine.ReadOnlyLogin.Password,
            }
        );

        foreach (
            string column in (string[])
                ["value) FROM readings", "avg) FROM readings_per_minute", "avg) FROM readings_per_hour"]
        )
        {
            long byId = await RowsReadAsync(reader, $"SELECT sum({column} WHERE sensor_id = xxHash64('s7')");
            long byName = await RowsReadAsync(reader, $"SELECT sum({column} WHERE sensor = 's7'");
            Assert.InRange(byId, Hours, Sensors * Hours / 5);
            Assert.InRange(byName, Hours, 2 * byId);
        }
    }

    private static async Task<long> RowsReadAsync(HttpClient reader, string select)
    {
        using HttpResponseMessage reply = await reader.PostAsync(
            "?database=scits&use_query_condition_cache=0",
            new StringContent($"{select} FORMAT JSONCompact")
        );
        JsonElement answer = JsonElement.Parse(await reply.Content.ReadAsStringAsync());
        Assert.Equal(7 * Hours, answer.GetProperty("data")[0][0].GetDouble());
        return answer.GetProperty("statistics").GetProperty("rows_read").GetInt64();
    }
}
