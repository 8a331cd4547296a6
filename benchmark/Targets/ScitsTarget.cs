using System.Globalization;
using System.Net;
using System.Net.Http.Headers;
using System.Net.Http.Json;
using System.Text.Json;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Results;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Targets;

/// <summary>
/// Our own store, through its public routes alone. It has no databases and deletes nothing, so a database's name is the
/// start of its sensors' names.
/// </summary>
internal sealed class ScitsTarget(ServerAddress address) : ITarget
{
    private const string ReadVariable = "SCITS_READ_TOKEN",
        WriteVariable = "SCITS_WRITE_TOKEN";
    private const int LargestBody = 16 << 20;
    private const double SeriesInASlice = 100_000,
        SamplesInASlice = 20_000_000;

    private static readonly TimeSpan SettlePoll = TimeSpan.FromMilliseconds(250);

    private readonly Client admin = new(address, DatabaseNames.DefaultKept);

    // What the store held before each of them, in bytes.
    private readonly Dictionary<string, long?> databases = [];

    public static TargetKind[] Kinds =>
        [
            new("scits", "scits", (address, _) => new ScitsTarget(address))
            {
                HasDatabases = false,
                PasswordVariable = $"{ReadVariable} and {WriteVariable}",
                ProcessNames = ["scits", "clickhouse"],
                DiskNeeded = (rows, sensors) => (rows * 70.0) + (Math.Min(rows, sensors) * 500.0),
            },
        ];

    public async Task<ServerFacts> DescribeAsync(CancellationToken cancel)
    {
        JsonElement health = await admin.GetAsync("health", cancel);
        if (!health.TryGetProperty("name", out JsonElement name) || name.ToString() != "scits")
        {
            throw new NotSupportedException("It answers, but not as SciTS does.");
        }

        await admin.CheckWriteTokenAsync(cancel);
        await foreach (string sensor in admin.LinesAsync(HttpMethod.Get, "api/v1/sensors?format=csv", null, cancel))
        {
            if (
                !sensor.TrimStart('"').StartsWith("scits.", StringComparison.Ordinal)
                && !sensor.StartsWith(DatabaseNames.DefaultKept, StringComparison.Ordinal)
            )
            {
                throw new InputException(
                    $"The store at {address} has sensors that are not the benchmark's, "
                        + "and the benchmark's could never be removed from it.",
                    "Start a 'scits serve' with a --data-dir of its own, or leave the URL out."
                );
            }
        }

        return new ServerFacts(
            $"SciTS {health.GetProperty("version")}",
            "line protocol and the query API over HTTP",
            "a sensor for each id and value"
        )
        {
            Durability = new(true, "The spool is synced before a batch is acknowledged."),
            Caveat = new(
                "A batch is acknowledged from the spool, and reaches ClickHouse later, "
                    + "so a short load shows the spool's rate.",
                "A mixed load or 'scits bench capacity' also measures how soon rows are visible."
            ),
        };
    }

    public async Task<IReadOnlyList<string>> ListDatabasesAsync(CancellationToken cancel)
    {
        await admin.GetAsync("health", cancel);
        return [.. databases.Keys];
    }

    public async Task CreateAsync(Table table, CancellationToken cancel) =>
        databases[table.Database] = (await SizeAsync(cancel))?.Bytes;

    public Task DropAsync(string database, CancellationToken cancel) => Task.FromResult(databases.Remove(database));

    public async Task<IBatchWriter> OpenWriterAsync(Table table, CancellationToken cancel) =>
        await new Client(address, table).OpenAsync(cancel);

    public async Task<IQuestionReader> OpenReaderAsync(string database, CancellationToken cancel) =>
        await new Client(address, database).OpenAsync(cancel);

    public async Task ScanAsync(string database, Dataset loaded, RowHandler onRow, CancellationToken cancel)
    {
        await admin.FlushAsync(cancel);

        // A query has limits on sensors and rows, so the sensors are taken by the last digits of their ids.
        double slices = Math.Max(
            (double)loaded.Sensors * loaded.Values / SeriesInASlice,
            loaded.Rows * loaded.Values / SamplesInASlice
        );
        int digits = (int)Math.Ceiling(Math.Log10(Math.Clamp(slices, 1, loaded.Sensors)));
        int count = (int)Math.Pow(10, digits);
        for (int slice = 0; slice < count; slice++)
        {
            string ending = digits == 0 ? "" : slice.ToString($"D{digits}", CultureInfo.InvariantCulture);
            string[] globs =
            [
                $"{database}*=*{ending}}}",
                .. ending is ['0', _, ..] ? [$"{database}*={slice}}}"] : Array.Empty<string>(),
            ];
            foreach (string glob in globs)
            {
                await admin.TryQueryAsync(
                    "raw",
                    new()
                    {
                        ["sensor"] = glob,
                        ["from"] = "1970-01-01",
                        ["to"] = "2200-01-01",
                    },
                    line =>
                    {
                        AnswerRow row = Decode(line, QuestionKind.Raw, loaded.Values);
                        onRow(row.Time, row.Sensor, row.Value);
                    },
                    cancel
                );
            }
        }
    }

    // The read-only login may not watch merges, so they count as over once the number of parts stays the same.
    public async Task<long?> SettleAsync(string database, CancellationToken cancel)
    {
        const int QuietLooks = 4;
        await admin.FlushAsync(cancel);
        (long Bytes, long Parts)? size = await SizeAsync(cancel);
        for (int quiet = 0; size is not null && quiet < QuietLooks; )
        {
            await Task.Delay(SettlePoll, cancel);
            long parts = size.Value.Parts;
            size = await SizeAsync(cancel);
            quiet = size?.Parts < parts ? 0 : quiet + 1;
        }

        return size?.Bytes - databases[database];
    }

    public void Dispose() => admin.Dispose();

    private static AnswerRow Decode(string line, QuestionKind kind, int values)
    {
        Span<Range> cells = stackalloc Range[4];
        _ = line.AsSpan().Split(cells, ',');
        double Number(Range cell) => double.Parse(line.AsSpan(cell), CultureInfo.InvariantCulture);
        if (kind == QuestionKind.Aggregate)
        {
            return new AnswerRow(0, 0, Number(cells[0]));
        }

        long time = Timestamps.From(DateTimeOffset.Parse(line.AsSpan(cells[0]), CultureInfo.InvariantCulture));
        if (kind is QuestionKind.OutOfRange or QuestionKind.Compare)
        {
            return new AnswerRow(time, 0, Number(cells[1]), kind == QuestionKind.OutOfRange ? Number(cells[2]) : 0);
        }

        // DATABASE{sensor_id=7}, or DATABASE.value_2{sensor_id=7}.
        ReadOnlySpan<char> name = line.AsSpan(cells[1]);
        ReadOnlySpan<char> field = name[..name.IndexOf('{')];
        int column = field.Contains('.')
            ? int.Parse(field[(field.LastIndexOf('_') + 1)..], CultureInfo.InvariantCulture)
            : 0;
        ulong sensor = ulong.Parse(name[(name.IndexOf('=') + 1)..^1], CultureInfo.InvariantCulture);
        return new AnswerRow(time, Dataset.SeriesOf(sensor, column, values), Number(cells[2]));
    }

    /// <returns>
    /// All of the store's tables, with rollups and catalog. Null where its ClickHouse cannot be reached from here.
    /// </returns>
    private async Task<(long Bytes, long Parts)?> SizeAsync(CancellationToken cancel)
    {
        JsonElement login = await admin.GetAsync("api/v1/sql-login", cancel);
        string? Field(string name) => login.TryGetProperty(name, out JsonElement value) ? value.GetString() : null;
        if (!address.IsLoopback || Field("user") is null)
        {
            return null;
        }

        using var engine = new ClickHouseSession(
            new ServerAddress
            {
                Endpoint = new Uri(Field("url")!),
                User = Field("user"),
                Password = Field("password"),
            },
            new Dictionary<string, object>()
        );
        try
        {
            return await engine.OneAsync(
                new Statement(
                    "SELECT toInt64(sum(ifNull(total_bytes, 0))), toInt64(sum(ifNull(active_parts, "
                        + "0))) FROM system.tables WHERE database = {name:String}",
                    ("name", Field("database")!)
                ),
                row => (row.GetInt64(0), row.GetInt64(1)),
                cancel
            );
        }
        catch (Exception error) when (ClickHouseErrors.IsFailure(error))
        {
            // A tunnel or a container makes the store look local, but not its ClickHouse.
            return null;
        }
    }

    private sealed class Client(ServerAddress address, Table table) : IBatchWriter, IQuestionReader, IDisposable
    {
        private readonly HttpClient http = HttpClients.For(address);
        private readonly LineEncoder lines = new(table.Database, table.Values);

        public async Task<Client> OpenAsync(CancellationToken cancel)
        {
            try
            {
                await GetAsync("health", cancel);
                return this;
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        public void Encode(SampleBatch batch) => lines.Encode(batch);

        public async Task SendAsync(CancellationToken cancel)
        {
            foreach (ReadOnlyMemory<byte> body in lines.Bodies(LargestBody))
            {
                using HttpResponseMessage reply = await CallAsync(
                    HttpMethod.Post,
                    "write?precision=ms",
                    new ReadOnlyMemoryContent(body),
                    WriteVariable,
                    cancel
                );
            }
        }

        public async Task<List<AnswerRow>> AskAsync(Question question, CancellationToken cancel)
        {
            string[] names =
            [
                .. from sensor in question.Sensors
                from column in Enumerable.Range(0, question.Values)
                select $"{table.Database}{(column == 0 ? "" : $".{Table.Column(column)}")}{{sensor_id={sensor}}}",
            ];
            Dictionary<string, object> options = new()
            {
                ["sensor"] = names,
                ["from"] = Timestamps.Format(question.From),
                ["to"] = Timestamps.Format(question.To),
            };
            if (question.Kind is not (QuestionKind.Raw or QuestionKind.Aggregate))
            {
                options["every"] = Durations.Format(question.Every);
            }

            if (question.Kind == QuestionKind.OutOfRange)
            {
                (options["min"], options["max"]) = ($"{question.Min:E16}", $"{question.Max:E16}");
            }
            else if (question.Kind != QuestionKind.Raw)
            {
                options["fn"] = question.Function.ToString().ToLowerInvariant();
            }

            List<AnswerRow> answer = [];
            Task<bool> TryAsync() =>
                TryQueryAsync(
                    QuestionNames.All[question.Kind],
                    options,
                    line => answer.Add(Decode(line, question.Kind, question.Values)),
                    cancel
                );

            // The store refuses a name that it has never seen, where the others answer without that sensor.
            if (!await TryAsync() && question.Kind != QuestionKind.Compare)
            {
                string[] known = await names.ToAsyncEnumerable().Where(IsKnownAsync).ToArrayAsync(cancel);
                options["sensor"] = known;
                if (known.Length > 0)
                {
                    await TryAsync();
                }
            }

            return answer.InOrder(question);
        }

        /// <returns>False if a sensor is not known.</returns>
        public async Task<bool> TryQueryAsync(
            string route,
            Dictionary<string, object> options,
            Action<string> onLine,
            CancellationToken cancel
        )
        {
            options["format"] = "csv";
            try
            {
                await foreach (
                    string line in LinesAsync(
                        HttpMethod.Post,
                        $"api/v1/query/{route}",
                        JsonContent.Create(options),
                        cancel
                    )
                )
                {
                    onLine(line);
                }

                return true;
            }
            catch (HttpRequestException error) when (error.StatusCode == HttpStatusCode.NotFound)
            {
                return false;
            }
        }

        /// <summary>The lines of a CSV reply, without its header.</summary>
        public async IAsyncEnumerable<string> LinesAsync(
            HttpMethod method,
            string path,
            HttpContent? body,
            [System.Runtime.CompilerServices.EnumeratorCancellation] CancellationToken cancel
        )
        {
            using HttpResponseMessage reply = await CallAsync(method, path, body, ReadVariable, cancel);

            // An answer that admits to lacking acknowledged samples is no answer.
            if (
                reply.Headers.TryGetValues("SciTS-Note", out IEnumerable<string>? notes)
                && notes
                    .Select(Uri.UnescapeDataString)
                    .FirstOrDefault(note => note.Contains("spool", StringComparison.Ordinal))
                    is { } behind
            )
            {
                throw new IOException(behind);
            }

            using var reader = new StreamReader(await reply.Content.ReadAsStreamAsync(cancel));
            await reader.ReadLineAsync(cancel);
            while (await reader.ReadLineAsync(cancel) is { } line)
            {
                yield return line;
            }
        }

        public async Task<JsonElement> GetAsync(string path, CancellationToken cancel)
        {
            using HttpResponseMessage reply = await CallAsync(HttpMethod.Get, path, null, ReadVariable, cancel);
            return await reply.Content.ReadFromJsonAsync<JsonElement>(cancel);
        }

        /// <summary>By a route that needs it and changes nothing.</summary>
        public async Task CheckWriteTokenAsync(CancellationToken cancel) =>
            (await CallAsync(HttpMethod.Get, "api/v1/checkpoint?source=bench", null, WriteVariable, cancel)).Dispose();

        /// <summary>Returns when all that was acknowledged is in ClickHouse.</summary>
        public async Task FlushAsync(CancellationToken cancel)
        {
            for (string position = ""; ; )
            {
                using HttpResponseMessage reply = await CallAsync(
                    HttpMethod.Post,
                    $"api/v1/flush{position}",
                    null,
                    WriteVariable,
                    cancel
                );
                JsonElement state = await reply.Content.ReadFromJsonAsync<JsonElement>(cancel);
                if (state.GetProperty("unsent_bytes").GetInt64() == 0)
                {
                    return;
                }

                position = $"?position={state.GetProperty("position")}";
            }
        }

        public void Dispose() => http.Dispose();

        public ValueTask DisposeAsync()
        {
            Dispose();
            return ValueTask.CompletedTask;
        }

        private async ValueTask<bool> IsKnownAsync(string name, CancellationToken cancel) =>
            await TryQueryAsync("aggregate", new() { ["sensor"] = name }, _ => { }, cancel);

        private async Task<HttpResponseMessage> CallAsync(
            HttpMethod method,
            string path,
            HttpContent? body,
            string tokenVariable,
            CancellationToken cancel
        )
        {
            using var request = new HttpRequestMessage(method, path) { Content = body };
            if (Environment.GetEnvironmentVariable(tokenVariable) is { Length: > 0 } token)
            {
                request.Headers.Authorization = new AuthenticationHeaderValue("Bearer", token.Trim());
            }

            return await http.SendCheckedAsync(request, cancel);
        }
    }
}
