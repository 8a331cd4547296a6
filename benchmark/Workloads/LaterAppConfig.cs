using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>
/// The sizes and actions of the later SciTS's App.config, which is known by its key <c>IngestionType</c>.
/// </summary>
internal sealed class LaterAppConfig
{
    private const string AllValues = "RangeQueryRawAllDimsData";
    private const string Limited = "RangeQueryRawLimitedData";
    private const string AllValuesLimited = "RangeQueryRawAllDimsLimitedData";
    private const int PopulateBatch = 20_000;

    private static readonly TimeSpan MixedTimeForARetry = TimeSpan.FromSeconds(10);
    private static readonly string[] Aggregates = ["RangeQueryAggData", "DifferenceAggQuery", "STDDevQuery"];
    private static readonly string[] Everything =
    [
        "RangeQueryRawData",
        AllValues,
        "RangeQueryAggData",
        "OutOfRangeQuery",
        "DifferenceAggQuery",
        "STDDevQuery",
    ];
    private static readonly Dictionary<string, bool> Irregular = new() { ["regular"] = false, ["irregular"] = true };

    private readonly AppSettings settings;
    private readonly WorkloadOptions options;
    private readonly Dataset common;
    private readonly DataShape[] shapes;
    private readonly List<string> notes = [];

    public LaterAppConfig(AppSettings settings, WorkloadOptions options, long seed, long start)
    {
        this.settings = settings;
        this.options = options;
        Setting ingestion = settings.Required("IngestionType", "regular");
        if (options.IngestionType is { } given)
        {
            ingestion = new Setting("", 0, "INGESTION", given);
        }

        bool irregular = ingestion.Choice(Irregular);
        var step = TimeSpan.FromMilliseconds(
            settings.Required("RegularTsScaleMilliseconds", "1000").WholeNumber(1, TimeSpan.MillisecondsPerDay)
        );
        if (
            settings["MultiDimensionStorageType"] is { } storage
            && !storage.Text().Equals("column", StringComparison.OrdinalIgnoreCase)
        )
        {
            throw storage.Error($"is {Printable.Quote(storage.Text())}, which is not supported.", "Use 'column'.");
        }

        common = new Dataset(
            seed,
            (int)settings.Required("SensorNumber", "100").WholeNumber(1, WorkloadLimits.Sensors),
            Rows: 0,
            start,
            step
        );
        shapes =
        [
            .. WorkloadLimits
                .Sweep(settings.Required("DataDimensionsNrOptions", "1"), WorkloadLimits.Values)
                .Order()
                .Select(values => new DataShape
                {
                    Signals = [(Signal.Fraction, 1)],
                    Rates = [new RateGroup((long)step.TotalMicroseconds, 1)],
                    Jitter = irregular ? step : TimeSpan.Zero,
                    Values = values,
                }),
        ];
    }

    private Setting SizeOptions => settings.Required("BatchSizeOptions", "1000");

    private int[] Sizes => WorkloadLimits.Sweep(SizeOptions, WorkloadLimits.BatchSize);

    private int[] Clients =>
        WorkloadLimits.Sweep(settings.Required("ClientNumberOptions", "1"), WorkloadLimits.Clients);

    private int Retries => (int)settings.Required("TestRetries", "2").WholeNumber(1, WorkloadLimits.Runs);

    public Workload AddTo(Workload workload)
    {
        workload = options.Later is { } later ? Apply(later, workload) : Apply(options.Action, workload);
        return workload with { Shape = shapes[^1], Notes = [.. notes.Distinct()] };
    }

    private Workload Apply(WorkloadAction? action, Workload workload) =>
        action switch
        {
            WorkloadAction.Populate => workload with { Loads = [Populate(TimeSpan.FromDays(1))] },
            WorkloadAction.Write => workload with { Loads = Sweep() },
            _ => WithQueries(workload),
        };

    private Workload Apply(LaterAction action, Workload workload)
    {
        switch (action.Kind)
        {
            case LaterActionKind.Consecutive:
                List<Load> loads = Sweep();
                loads.Add(Populate(AppConfigWorkload.DaySpan(settings)));
                return WithQueries(workload with { Loads = loads });
            case LaterActionKind.PopulateDays:
                return workload with { Loads = [Populate(TimeSpan.FromDays(action.Amount!.Value + 1))] };
            case LaterActionKind.PopulateHours:
                return workload with { Loads = [Populate(TimeSpan.FromHours(action.Amount!.Value))] };
            default:
                // A mixed action runs once for each number of dimensions, with at least one batch a second.
                return workload with { Mixed = [.. shapes.Select(Mixed)] };
        }
    }

    // In the published tool each client sends one batch, and the whole sweep is repeated for each retry.
    private List<Load> Sweep()
    {
        WorkloadLimits.CheckLoadCount(SizeOptions, (long)Sizes.Length * Clients.Length * shapes.Length);
        LoadKind kind = Sizes.Length == 1 && Clients.Length > 1 ? LoadKind.Concurrency : LoadKind.Batching;
        List<Load> loads = [];
        foreach (int clients in Clients)
        {
            foreach (DataShape shape in shapes)
            {
                foreach (int size in Sizes)
                {
                    Dataset data = common with { Rows = (long)clients * size * Retries };
                    loads.Add(new Load(kind, clients, size, data.Shaped(shape), SizeOptions));
                }
            }
        }

        return loads;
    }

    private Load Populate(TimeSpan span)
    {
        Setting origin = settings.Required("SensorNumber", "100");
        long rows = WorkloadLimits.RowCount(origin, common.Sensors * Math.Ceiling(span / common.Span));
        int clients = (int)Math.Min(Clients[^1], rows);
        NoteOneTable();
        if (options.Later is { Kind: LaterActionKind.PopulateDays, Amount: > 0 and var days })
        {
            notes.Add($"A kept database is replaced as a whole, so '{options.Later.Text}' loads days 0 to {days}.");
        }

        Dataset data = (common with { Rows = rows }).Shaped(shapes[^1]);
        if (span > data.Span)
        {
            data = data with { Span = span };
        }

        int batchSize = (int)Math.Min(PopulateBatch / data.Values, rows / clients);
        return new Load(LoadKind.Scaling, clients, batchSize, data, origin);
    }

    private Workload WithQueries(Workload workload)
    {
        NoteOneTable();
        if (settings["ClientNumberOptions"] is not null && Clients.Max() > 1)
        {
            notes.Add(
                "The queries run one at a time, whatever ClientNumberOptions says. "
                    + "The mixed actions have that many readers."
            );
        }

        return workload with
        {
            Queries = Queries(TypesIn(settings.Required("QueryType", "All")), shapes[^1]),
            Runs = Retries,
            QueryRange = AppConfigWorkload.QueryRange(settings, common.Start),
        };
    }

    private MixedLoad Mixed(DataShape shape)
    {
        List<WorkloadQuery> queries = Queries(MixedTypes(options.Later!), shape);
        var load = new MixedLoad(common.Seed, common.Sensors, common.Start, shape, SizeOptions)
        {
            Duration = Retries * MixedTimeForARetry,
            History = 2 * queries[0].Window,
            Writers = Clients.Max(),
            Readers = Clients.Max(),
            Queries = queries,
        };
        notes.Add(
            "Here the writers and readers run at the same time: "
                + $"{Durations.Format(options.Duration ?? load.Duration)} for each number of values, "
                + "with the most clients of "
                + "ClientNumberOptions, and the smallest batches of BatchSizeOptions but at least one a second."
        );
        return load with { BatchesPerSecond = Math.Clamp(load.RowsPerSecond / Sizes.Min(), 1, 10_000) };
    }

    // In the published tool, mixed-AggQueries heeds QueryType only if that is All.
    private IEnumerable<Setting> MixedTypes(LaterAction action)
    {
        if (action.Kind == LaterActionKind.MixedLimited)
        {
            return [new Setting("", 0, action.Text, AllValuesLimited)];
        }

        Setting given = settings.Required("QueryType", "All");
        if (given.Text().ToUpperInvariant() is "ALL" or "AGG")
        {
            return TypesIn(given);
        }

        notes.Add($"As in that version, '{action.Text}' asks Q3, Q4 and Q5 unless QueryType is All.");
        return TypesIn(given with { Content = "Agg" });
    }

    private static IEnumerable<Setting> TypesIn(Setting list)
    {
        foreach (Setting type in list.Items())
        {
            string[] names = type.Text().ToUpperInvariant() switch
            {
                "ALL" => Everything,
                "AGG" => Aggregates,
                _ => [type.Text()],
            };
            foreach (string name in names)
            {
                yield return type with
                {
                    Content = name,
                };
            }
        }
    }

    private List<WorkloadQuery> Queries(IEnumerable<Setting> types, DataShape shape) =>
        [
            .. types
                .SelectMany(type => Variants(type, shape))
                .DistinctBy(query => (query.Kind, query.Values, query.Limit)),
        ];

    private IEnumerable<WorkloadQuery> Variants(Setting type, DataShape shape)
    {
        bool IsOneOf(params string[] names) => names.Contains(type.Text(), StringComparer.OrdinalIgnoreCase);
        bool readsAllValues = IsOneOf(AllValues, AllValuesLimited);
        bool isLimited = IsOneOf(Limited, AllValuesLimited);
        if (readsAllValues || isLimited)
        {
            type = type with { Content = "Q1" };
        }

        WorkloadQuery query = AppConfigQueries.Read(type, settings, firstId: 1, Filter);
        if (readsAllValues)
        {
            query = query with { Values = shape.Values };
        }

        if (!isLimited)
        {
            return [query];
        }

        int LimitAt(double percent) => (int)Math.Clamp(Sizes.Max() * percent / 100, 1, WorkloadLimits.AnswerRows);

        return Percentages().Select(percent => query with { Limit = LimitAt(percent) });
    }

    private IEnumerable<double> Percentages()
    {
        if (options.Later is { Kind: LaterActionKind.MixedLimited, Amount: { } percent })
        {
            return [percent];
        }

        return WorkloadLimits
            .Sweep(settings.Required("MixedWLPercentageOptions", "100"), 10_000)
            .Select(whole => (double)whole);
    }

    private Setting Filter()
    {
        Setting filter = settings["SensorsFilter"] ?? settings.Owner with { Key = "SensorsFilter", Content = "All" };
        if (filter.Text().Equals("All", StringComparison.OrdinalIgnoreCase))
        {
            return filter with { Content = $"1..{common.Sensors}" };
        }

        return filter;
    }

    private void NoteOneTable()
    {
        if (shapes.Length > 1)
        {
            notes.Add(
                $"One table is populated and queried: that with {shapes[^1].Values} values, "
                    + "the most of DataDimensionsNrOptions."
            );
        }
    }
}
