using System.Diagnostics;
using System.Net;
using System.Text;
using Npgsql;
using SciTS.Benchmark.Data;
using SciTS.Core.Servers;

namespace SciTS.Speed;

/// <summary>
/// The peer of the harness: it encodes every batch beforehand, with none of the adapters' code, and then only sends.
/// It keeps no latencies, no log and no time limits, and no Glances runs beside it.
/// </summary>
internal sealed class Replay(string target, Dataset data, int batchSize)
{
    private readonly byte[][] batches =
    [
        .. Enumerable
            .Range(0, (int)(data.Rows / batchSize))
            .Select(batch => Encode(target, data, [.. Enumerable.Range(batch * batchSize, batchSize)])),
    ];

    /// <returns>Rows a second.</returns>
    public async Task<double> RunAsync(string database, int clients, ServerAddress address)
    {
        List<(Func<byte[], Task> Send, IDisposable Connection)> senders = [];
        while (senders.Count < clients)
        {
            senders.Add(
                target is "clickhouse" or "influxdb"
                    ? await HttpAsync(address, database)
                    : await CopyAsync(address, database)
            );
        }

        int taken = -1;
        var clock = Stopwatch.StartNew();
        await Task.WhenAll(
            senders.Select(sender =>
                Task.Run(async () =>
                {
                    for (int batch; (batch = Interlocked.Increment(ref taken)) < batches.Length; )
                    {
                        await sender.Send(batches[batch]);
                    }
                })
            )
        );
        double rate = data.Rows / clock.Elapsed.TotalSeconds;
        foreach ((Func<byte[], Task> Send, IDisposable Connection) sender in senders)
        {
            sender.Connection.Dispose();
        }

        return rate;
    }

    private static byte[] Encode(string target, Dataset data, int[] rows)
    {
        using var bytes = new MemoryStream();
        using var output = new BinaryWriter(bytes);
        void Column(string name, string type, Action<int> write)
        {
            output.Write(name);
            output.Write(type);
            Array.ForEach(rows, write);
        }

        switch (target)
        {
            case "clickhouse":
                output.Write7BitEncodedInt(3);
                output.Write7BitEncodedInt(rows.Length);
                Column("time", "DateTime64(9, 'UTC')", row => output.Write(data.TimeOf(row)));
                Column("sensor_id", "UInt64", row => output.Write((long)row % data.Sensors));
                Column("value", "Float64", row => output.Write(data.ValueOf(row)));
                break;
            case "influxdb":
                foreach (int row in rows)
                {
                    output.Write(
                        Encoding.ASCII.GetBytes(
                            $"sensor_data,sensor_id={row % data.Sensors} value={data.ValueOf(row)} "
                                + $"{data.TimeOf(row) / 1_000_000}\n"
                        )
                    );
                }

                break;
            default:
                output.Write(Encoding.Latin1.GetBytes("PGCOPY\n\u00FF\r\n\0\0\0\0\0\0\0\0\0"));
                foreach (int row in rows)
                {
                    output.Write(IPAddress.HostToNetworkOrder((short)3));
                    foreach (
                        long field in (long[])
                            [
                                (data.TimeOf(row) / 1000) - 946_684_800_000_000,
                                row % data.Sensors,
                                BitConverter.DoubleToInt64Bits(data.ValueOf(row)),
                            ]
                    )
                    {
                        output.Write(IPAddress.HostToNetworkOrder(8));
                        output.Write(IPAddress.HostToNetworkOrder(field));
                    }
                }

                output.Write((short)-1);
                break;
        }

        return bytes.ToArray();
    }

    private async Task<(Func<byte[], Task>, IDisposable)> HttpAsync(ServerAddress server, string database)
    {
        HttpClient http = HttpClients.For(server);
        await http.GetStringAsync("ping");
        string path =
            target == "influxdb"
                ? $"write?db={database}&precision=ms"
                : $"?async_insert=0&query=INSERT+INTO+{database}.sensor_data+FORMAT+Native";
        return (
            async body => (await http.PostAsync(path, new ByteArrayContent(body))).EnsureSuccessStatusCode().Dispose(),
            http
        );
    }

    private static async Task<(Func<byte[], Task>, IDisposable)> CopyAsync(ServerAddress address, string database)
    {
        var connection = new NpgsqlConnection(
            $"Host={address.Endpoint.Host};Port={address.Endpoint.Port};Database={database};Username={address.User};Password={address.Password};Pooling=false;GSS "
                + "Encryption Mode=Disable"
        );
        await connection.OpenAsync();
        async Task SendAsync(byte[] body)
        {
            await using NpgsqlRawCopyStream copy = await connection.BeginRawBinaryCopyAsync(
                "COPY sensor_data FROM STDIN (FORMAT binary)"
            );
            await copy.WriteAsync(body);
        }

        return (SendAsync, connection);
    }
}
