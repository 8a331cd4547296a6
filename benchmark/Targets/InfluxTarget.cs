using System.Diagnostics;
using System.Net.Http.Json;
using System.Text;
using System.Text.Json;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Results;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Targets;

/// <summary>
/// InfluxDB, written in line protocol and asked in InfluxQL. Version 1 is tested on a real server. Versions 2 and 3
/// share those routes, and differ in the login and in how a database is made and dropped.
/// </summary>
internal sealed class InfluxTarget(ServerAddress address) : ITarget
{
    private static readonly TimeSpan SettlePoll = TimeSpan.FromMilliseconds(250);

    // A server with the default settings keeps an idle cache for ten minutes, which is not worth the wait.
    private static readonly TimeSpan LongestIdleCache = TimeSpan.FromSeconds(10);

    private readonly InfluxConnection admin = new(address);
    private int major;

    public static TargetKind[] Kinds =>
        [
            new("influxdb", "influxdb", (address, _) => new InfluxTarget(address))
            {
                PublishedName = "InfluxDB",
                UrlOptions = [HttpClients.CertificateOption, "org"],
                ProcessNames = ["influxd"],
                DiskNeeded = (rows, sensors) => (rows * 40.0) + (Math.Min(rows, sensors) * 500.0),
            },
        ];

    public async Task<ServerFacts> DescribeAsync(CancellationToken cancel)
    {
        string version = await admin.VersionAsync(cancel);
        if (version.TrimStart('v') is not ['1' or '2' or '3', '.', ..] known)
        {
            throw new NotSupportedException($"InfluxDB '{version}' is not version 1, 2 or 3.");
        }

        major = known[0] - '0';
        await ListDatabasesAsync(cancel);
        return new ServerFacts(
            $"InfluxDB {version.TrimStart('v')}",
            "line protocol and InfluxQL over HTTP",
            "measurement sensor_data, tag sensor_id, float field value"
        )
        {
            Durability = new(true, "The write-ahead log is synced before a batch is acknowledged."),
            Settings = major == 1 ? await SettingsAsync(cancel) : [],
            Caveat =
                major == 1
                    ? null
                    : new(
                        $"InfluxDB {major} is supported from its documentation, "
                            + "and the project has not run it on a real server.",
                        "The answers are still checked. Please report a failure."
                    ),
        };
    }

    public async Task<IReadOnlyList<string>> ListDatabasesAsync(CancellationToken cancel)
    {
        if (major == 2)
        {
            const int PageSize = 100;
            List<string> buckets = [];
            for (int offset = 0; offset == buckets.Count; offset += PageSize)
            {
                JsonElement page = await admin.CallAsync(
                    HttpMethod.Get,
                    $"api/v2/buckets?org={Organisation}&limit={PageSize}&offset={offset}",
                    null,
                    cancel
                );
                buckets.AddRange(
                    page.GetProperty("buckets").EnumerateArray().Select(bucket => bucket.GetProperty("name").ToString())
                );
            }

            return buckets;
        }

        return
        [
            .. (await admin.SeriesAsync("", "SHOW DATABASES", cancel))
                .SelectMany(series => series.Rows)
                .Select(row => row[0].ToString()),
        ];
    }

    public async Task CreateAsync(Table table, CancellationToken cancel)
    {
        string database = table.Database;
        switch (major)
        {
            case 1:
                await admin.SeriesAsync("", $"CREATE DATABASE \"{database}\"", cancel);
                break;
            case 2:
                string orgID = (await admin.CallAsync(HttpMethod.Get, $"api/v2/orgs?org={Organisation}", null, cancel))
                    .GetProperty("orgs")[0]
                    .GetProperty("id")
                    .ToString();
                JsonElement bucket = await admin.CallAsync(
                    HttpMethod.Post,
                    "api/v2/buckets",
                    JsonContent.Create(
                        new
                        {
                            orgID,
                            name = database,
                            retentionRules = Array.Empty<int>(),
                        }
                    ),
                    cancel
                );

                // Before 2.4, the 1.x routes find a bucket only through such a mapping.
                var mapping = new
                {
                    orgID,
                    bucketID = bucket.GetProperty("id").ToString(),
                    database,
                    retention_policy = "scits",
                    @default = true,
                };
                await admin.CallAsync(HttpMethod.Post, "api/v2/dbrps", JsonContent.Create(mapping), cancel);
                break;
            default:
                await admin.CallAsync(
                    HttpMethod.Post,
                    "api/v3/configure/database",
                    JsonContent.Create(new { db = database }),
                    cancel
                );
                break;
        }
    }

    public async Task DropAsync(string database, CancellationToken cancel)
    {
        if (major == 1)
        {
            await admin.SeriesAsync("", $"DROP DATABASE \"{database}\"", cancel);
        }
        else if ((await ListDatabasesAsync(cancel)).Contains(database))
        {
            string path =
                major == 3
                    ? $"api/v3/configure/database?db={database}"
                    : $"api/v2/buckets/{(await admin.CallAsync(HttpMethod.Get, $"api/v2/buckets?org={Organisation}&name={database}", null, cancel)).GetProperty("buckets")[0].GetProperty("id")}";
            await admin.CallAsync(HttpMethod.Delete, path, null, cancel);
        }
    }

    // A second write to the same series and time replaces the first.
    public Task WriteMarkAsync(string database, string mark, CancellationToken cancel) =>
        admin.WriteAsync(database, Encoding.UTF8.GetBytes($"scits_mark mark=\"{mark}\" 1000\n"), cancel);

    public async Task<string?> ReadMarkAsync(string database, CancellationToken cancel) =>
        (await admin.SeriesAsync(database, "SELECT mark FROM scits_mark", cancel))
            .SelectMany(series => series.Rows)
            .Select(row => row[1].ToString())
            .FirstOrDefault();

    public async Task<IBatchWriter> OpenWriterAsync(Table table, CancellationToken cancel) =>
        await ConnectAsync(table, cancel);

    public async Task<IQuestionReader> OpenReaderAsync(string database, CancellationToken cancel) =>
        await ConnectAsync(database, cancel);

    public async Task ScanAsync(string database, Dataset loaded, RowHandler onRow, CancellationToken cancel)
    {
        // Version 3 Core refuses a query over about three days of files. The outer slices are open, to find stray rows.
        long day = TimeSpan.FromDays(1).Nanoseconds();
        long[] cuts =
            major == 3
                ?
                [
                    .. Enumerable
                        .Range(1, (int)((loaded.End - loaded.Start - 1) / day))
                        .Select(days => loaded.Start + (days * day)),
                ]
                : [];
        for (int slice = 0; slice <= cuts.Length; slice++)
        {
            string[] bounds =
            [
                .. cuts.Take(slice).TakeLast(1).Select(cut => $"time >= {cut}"),
                .. cuts.Skip(slice).Take(1).Select(cut => $"time < {cut}"),
            ];
            string where = bounds.Length > 0 ? $"WHERE {string.Join(" AND ", bounds)} " : "";
            await foreach (
                InfluxSeries series in admin.StreamAsync(
                    database,
                    $"SELECT {Table.Columns(loaded.Values)} FROM sensor_data {where}GROUP BY sensor_id",
                    cancel
                )
            )
            {
                ulong sensor = series.Sensor;
                foreach (JsonElement row in series.Rows)
                {
                    Answers.Spread(row[0].GetInt64(), sensor, loaded.Values, row, ValueAt, onRow);
                }
            }
        }
    }

    // Waits until the cache is in the compressed files and no compaction runs. Only version 1 tells either.
    public async Task<long?> SettleAsync(string database, CancellationToken cancel)
    {
        var idle = Stopwatch.StartNew();
        while (major == 1)
        {
            List<InfluxSeries> statistics =
            [
                .. (await admin.SeriesAsync("", "SHOW STATS", cancel)).Where(series =>
                    series.Tag("database") == database
                ),
            ];
            long Total(string module, string ending) =>
                statistics
                    .Where(series => series.Name == module)
                    .SelectMany(series => series.FirstRow)
                    .Where(cell => cell.Column.EndsWith(ending, StringComparison.Ordinal))
                    .Sum(cell => cell.Value.GetInt64());

            if (Total("tsm1_engine", "Active") > 0)
            {
                idle.Restart();
            }
            else if (Total("tsm1_cache", "memBytes") == 0 || idle.Elapsed > LongestIdleCache)
            {
                return Total("shard", "diskBytes");
            }

            await Task.Delay(SettlePoll, cancel);
        }

        return null;
    }

    public void Dispose() => admin.Dispose();

    private string Organisation =>
        Uri.EscapeDataString(
            address.Options.GetValueOrDefault("org")
                ?? throw new NotSupportedException(
                    "InfluxDB 2 needs your organisation's name: add ?org=NAME to the URL."
                )
        );

    private static double ValueAt(JsonElement row, int column) => row[1 + column].GetDouble();

    // With all the digits that the smallest double needs.
    private static string Decimal(double number) => $"{number:F340}".TrimEnd('0') + "0";

    private static string InfluxQl(Question question)
    {
        string function =
            question.Function == AggregateFunction.Avg ? "mean" : question.Function.ToString().ToLowerInvariant();
        string buckets = $"time({question.Every.WholeMilliseconds()}ms)";
        string Rows(params IEnumerable<ulong> sensors) =>
            $"FROM sensor_data WHERE ({string.Join(" OR ", sensors.Select(id => $"sensor_id = '{id}'"))}) AND "
            + $"time >= {question.From} AND time < {question.To}";

        // The first bucket is labelled before the window starts, and an outer query's bounds must let it through.
        string Labels() => $"time >= {Timestamps.BucketStart(question.From, question.Every)} AND time < {question.To}";

        // With two subqueries that give integers, as count does, version 1.6 loses the second.
        string Side(int sensor) =>
            $"(SELECT {function}(value) * 1.0 AS side{sensor} {Rows(question.Sensors[sensor])} GROUP BY "
            + $"{buckets} fill(none))";

        // InfluxQL has no HAVING, no join, and no exponents in numbers.
        return question.Kind switch
        {
            QuestionKind.Raw => $"SELECT {Table.Columns(question.Values)} {Rows(question.Sensors)} GROUP BY sensor_id"
                + (question.Limit is { } limit ? $" LIMIT {limit}" : ""),
            QuestionKind.OutOfRange => "SELECT lowest, highest FROM (SELECT min(value) AS lowest, "
                + $"max(value) AS highest {Rows(question.Sensors)} GROUP BY {buckets} fill(none)) "
                + $"WHERE (lowest < {Decimal(question.Min)} OR highest > {Decimal(question.Max)}) AND {Labels()}",
            QuestionKind.Aggregate => $"SELECT {function}(value) {Rows(question.Sensors)}",
            QuestionKind.Downsample =>
                $"SELECT {function}(value) {Rows(question.Sensors)} GROUP BY {buckets}, sensor_id fill(none)",
            _ => $"SELECT max(side0) - max(side1) FROM {Side(0)}, "
                + $"{Side(1)} WHERE {Labels()} GROUP BY {buckets} fill(none)",
        };
    }

    private async Task<Dictionary<string, string>> SettingsAsync(CancellationToken cancel) =>
        (await admin.SeriesAsync("", "SHOW DIAGNOSTICS", cancel))
            .Where(series => series.Name == "config-data")
            .SelectMany(series => series.FirstRow)
            .Where(cell => !cell.Column.EndsWith("dir", StringComparison.Ordinal))
            .ToDictionary(cell => cell.Column, cell => cell.Value.ToString());

    private async Task<Client> ConnectAsync(Table table, CancellationToken cancel)
    {
        var connection = new InfluxConnection(address);
        try
        {
            await connection.VersionAsync(cancel);
            return new Client(connection, table, largestBody: major == 3 ? 10 << 20 : 25_000_000);
        }
        catch
        {
            connection.Dispose();
            throw;
        }
    }

    /// <param name="largestBody">The server's default limit. A larger batch goes in several requests.</param>
    private sealed class Client(InfluxConnection connection, Table table, int largestBody)
        : IBatchWriter,
            IQuestionReader
    {
        private readonly LineEncoder lines = new("sensor_data", table.Values);

        public void Encode(SampleBatch batch) => lines.Encode(batch);

        public async Task SendAsync(CancellationToken cancel)
        {
            foreach (ReadOnlyMemory<byte> body in lines.Bodies(largestBody))
            {
                await connection.WriteAsync(table.Database, body, cancel);
            }
        }

        public async Task<List<AnswerRow>> AskAsync(Question question, CancellationToken cancel)
        {
            List<AnswerRow> answer = [];
            await foreach (InfluxSeries series in connection.StreamAsync(table.Database, InfluxQl(question), cancel))
            {
                ulong sensor = question.Kind is QuestionKind.Raw or QuestionKind.Downsample ? series.Sensor : 0;

                // Null is the deviation of a single sample, a difference with one side missing, or a value that is
                // still being written.
                answer.AddRange(
                    from row in series.Rows
                    from column in Enumerable.Range(0, question.Values)
                    where row[1 + column].ValueKind != JsonValueKind.Null
                    select new AnswerRow(
                        question.Kind == QuestionKind.Aggregate ? 0 : row[0].GetInt64(),
                        Dataset.SeriesOf(sensor, column, question.Values),
                        ValueAt(row, column),
                        question.Kind == QuestionKind.OutOfRange ? ValueAt(row, 1) : 0
                    )
                );
            }

            // It answers and limits series by series.
            return answer.InOrder(question);
        }

        public ValueTask DisposeAsync()
        {
            connection.Dispose();
            return ValueTask.CompletedTask;
        }
    }
}
