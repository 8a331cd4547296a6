using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>Reads a workload in YAML. docs/workloads.md lists the keys.</summary>
internal static class YamlWorkload
{
    private const int DefaultSensors = 100_000;

    private static readonly long DefaultStart = Timestamps.From(new DateTimeOffset(2022, 1, 1, 0, 0, 0, TimeSpan.Zero));
    private static readonly Dictionary<string, AggregateFunction> Functions = FunctionNames
        .All.Where(name => Workload.Functions.Contains(name.Value))
        .ToDictionary();

    /// <param name="seed">Replaces the file's.</param>
    public static Workload Parse(string text, string file, long? seed)
    {
        Section root = YamlSettings
            .Parse(text, file)
            .Section(
                "name",
                "seed",
                "sensors",
                "start",
                "timeout",
                "sync",
                "batching",
                "concurrency",
                "scaling",
                "queries",
                "data",
                "mixed"
            );
        long ownSeed = root["seed"]?.WholeNumber(0, long.MaxValue) ?? Workload.DefaultSeed;
        var common = new Dataset(
            seed ?? ownSeed,
            (int)(root["sensors"]?.WholeNumber(1, WorkloadLimits.Sensors) ?? DefaultSensors),
            Rows: 0,
            root["start"] is { } start ? WorkloadLimits.Start(start) : DefaultStart,
            TimeSpan.FromDays(1)
        );

        DataShape? shape = root["data"] is { } data ? YamlData.Read(data) : null;
        List<Load> loads =
        [
            .. Enum.GetValues<LoadKind>()
                .SelectMany(kind =>
                    root[kind.ToString().ToLowerInvariant()] is { } section ? Loads(kind, section, common, shape) : []
                ),
        ];
        Section? queries = root["queries"]?.Section("runs", "warmup", "q1", "q2", "q3", "q4", "q5");
        var workload = new Workload(
            root["name"]?.Text() ?? Path.GetFileNameWithoutExtension(file),
            loads,
            queries is null ? [] : Queries(queries)
        );
        if (loads.Count == 0 && queries is null && root["mixed"] is null)
        {
            throw root.Owner.Error(
                "has nothing to measure.",
                "Add batching, concurrency, scaling, queries or mixed. 'scits bench show quick' prints an example."
            );
        }

        if (queries is not null && loads.Count > 0 && loads[^1].Kind != LoadKind.Scaling)
        {
            throw queries.Owner.Error("has no rows to run on.", "Add a 'scaling' section, which loads them.");
        }

        return workload with
        {
            Seed = common.Seed,
            Shape = shape,
            Mixed = root["mixed"] is { } mixed ? [.. YamlMixed.Read(mixed, common, shape)] : [],
            Runs = (int)(queries?["runs"]?.WholeNumber(1, WorkloadLimits.Runs) ?? workload.Runs),
            Warmup = (int)(queries?["warmup"]?.WholeNumber(0, WorkloadLimits.Runs) ?? workload.Warmup),
            Timeout = root["timeout"]?.Duration() ?? workload.Timeout,
            Sync = root["sync"]?.Boolean() ?? false,
            Yaml = text,
        };
    }

    private static IEnumerable<Load> Loads(LoadKind kind, Setting setting, Dataset common, DataShape? shape)
    {
        string[] keys = ["clients", "batch_size", "batches", "rows", "sensors", "span"];
        Section section = setting.Section(kind == LoadKind.Scaling ? [.. keys, "rate_interval"] : keys);
        int[] clients = section["clients"] is { } given ? WorkloadLimits.Sweep(given, WorkloadLimits.Clients) : [1];
        int[] sizes = WorkloadLimits.Sweep(section.Required("batch_size", "20000"), WorkloadLimits.BatchSize);
        WorkloadLimits.CheckLoadCount(setting, clients.Length * sizes.Length);
        if (kind == LoadKind.Scaling && clients.Length * sizes.Length > 1)
        {
            throw setting.Error(
                "is one load, so it takes one number of clients and one batch size.",
                "Move the list to 'batching' or 'concurrency'."
            );
        }

        long? rows = section["rows"]?.WholeNumber(1, WorkloadLimits.Rows);
        long? batches = section["batches"]?.WholeNumber(1, WorkloadLimits.Rows);
        if (rows.HasValue == batches.HasValue)
        {
            throw setting.Error(
                "needs exactly one of 'rows' and 'batches'.",
                "Give 'rows' for the whole load, or 'batches' for each client."
            );
        }

        if (shape is { Rates: [_, ..] } && section["span"] is { } span)
        {
            throw span.Error("contradicts 'data.rates', by which the rows give the span.", "Remove one of the two.");
        }

        Dataset data = common with
        {
            Sensors = (int)(section["sensors"]?.WholeNumber(1, WorkloadLimits.Sensors) ?? common.Sensors),
            Span = section["span"]?.Duration() ?? common.Span,
        };
        return from count in clients
            from size in sizes
            select new Load(
                kind,
                count,
                size,
                (
                    data with
                    {
                        Rows = rows ?? WorkloadLimits.RowCount(setting, (double)batches!.Value * count * size),
                    }
                ).Shaped(shape),
                setting
            )
            {
                RateInterval = section["rate_interval"]?.Duration(),
            };
    }

    /// <param name="moreKeys">Those that each query takes in this place.</param>
    public static List<Query> Queries(Section section, params string[] moreKeys)
    {
        List<Query> queries =
        [
            .. Enum.GetValues<QuestionKind>()
                .Select(kind => section[$"q{(int)kind}"] is { } query ? ReadQuery(kind, query, moreKeys) : null)
                .OfType<Query>(),
        ];
        if (queries.Count > 0)
        {
            return queries;
        }

        throw section.Owner.Error("names no query.", "Add at least one of q1 to q5, or remove the section.");
    }

    private static Query ReadQuery(QuestionKind kind, Setting setting, string[] moreKeys)
    {
        string[] keys = kind switch
        {
            QuestionKind.Raw => ["window", "sensors", "values", "limit"],
            QuestionKind.OutOfRange => ["window", "sensors", "every", "min", "max"],
            QuestionKind.Aggregate => ["window", "sensors", "fn"],
            _ => ["window", "sensors", "every", "fn"],
        };
        Section section = setting.Section([.. keys, .. moreKeys]);
        Setting sensors = section.Required(
            "sensors",
            kind switch
            {
                QuestionKind.OutOfRange => "100",
                QuestionKind.Compare => "[100, 200]",
                _ => "1..10",
            }
        );
        var query = new Query(
            kind,
            section.Required("window", "1h").Duration(),
            WorkloadLimits.SensorIds(sensors),
            setting
        );
        if ((kind, query.Sensors.Count) is (QuestionKind.OutOfRange, not 1) or (QuestionKind.Compare, not 2))
        {
            throw sensors.Error($"has {query.Sensors.Count} ids.", "Give one for q2, and two for q5.");
        }

        return query with
        {
            Values = (int)(section["values"]?.WholeNumber(1, WorkloadLimits.Values) ?? 1),
            Limit = (int?)section["limit"]?.WholeNumber(1, WorkloadLimits.AnswerRows),
            Weight = section["weight"] is { } weight ? YamlData.Weight(weight) : 1,
            Every = section["every"]?.Duration() ?? query.Every,
            Function = section["fn"]?.Choice(Functions)
                ?? (kind == QuestionKind.Aggregate ? AggregateFunction.Stddev : AggregateFunction.Avg),
            Bounds =
                section["min"] is null && section["max"] is null
                    ? null
                    : WorkloadLimits.Bounds(section.Required("min", "0"), section.Required("max", "2e9")),
        };
    }
}
