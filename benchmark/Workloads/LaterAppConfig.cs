using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>
/// The sizes and actions of the later SciTS's App.config, which is known by its key <c>IngestionType</c>.
/// </summary>
internal sealed class LaterAppConfig
{
    private const string AllValues = "RangeQueryRawAllDimsData",
        Limited = "RangeQueryRawLimitedData",
        AllValuesLimited = "RangeQueryRawAllDimsLimitedData";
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
        bool irregular = (
            options.IngestionType is { } given ? new Setting("", 0, "INGESTION", given) : ingestion
        ).Choice(Irregular);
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
        workload = (options.Later?.Kind, options.Action) switch
        {
            (LaterActionKind.Consecutive, _) => WithQueries(
                workload with
                {
                    Loads = [.. Sweep(), Populate(AppConfigWorkload.DaySpan(settings))],
                }
            ),
            (LaterActionKind.PopulateDays, _) => workload with
            {
                Loads = [Populate(TimeSpan.FromDays(options.Later!.Amount!.Value + 1))],
            },
            (LaterActionKind.PopulateHours, _) => workload with
            {
                Loads = [Populate(TimeSpan.FromHours(options.Later!.Amount!.Value))],
            },
            (not null, _) => workload with { Mixed = [.. shapes.Select(Mixed)] },
            (_, WorkloadAction.Populate) => workload with { Loads = [Populate(TimeSpan.FromDays(1))] },
            (_, WorkloadAction.Write) => workload with { Loads = Sweep() },
            _ => WithQueries(workload),
        };
        return workload with { Shape = shapes[^1], Notes = [.. notes.Distinct()] };
    }

    // There each client sends one batch, and the whole sweep is repeated.
    private List<Load> Sweep()
    {
        WorkloadLimits.CheckLoadCount(SizeOptions, (long)Sizes.Length * Clients.Length * shapes.Length);
        LoadKind kind = Sizes.Length == 1 && Clients.Length > 1 ? LoadKind.Concurrency : LoadKind.Batching;
        return
        [
            .. from clients in Clients
            from shape in shapes
            from size in Sizes
            select new Load(
                kind,
                clients,
                size,
                (common with { Rows = (long)clients * size * Retries }).Shaped(shape),
                SizeOptions
            ),
        ];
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
        return new Load(
            LoadKind.Scaling,
            clients,
            (int)Math.Min(PopulateBatch / data.Values, rows / clients),
            data with
            {
                Span = span > data.Span ? span : data.Span,
            },
            origin
        );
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
        List<Query> queries = Queries(
            options.Later!.Kind == LaterActionKind.MixedLimited
                ? [new Setting("", 0, options.Later.Text, AllValuesLimited)]
                : MixedTypes(),
            shape
        );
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

    // There mixed-AggQueries heeds QueryType only if that is All.
    private IEnumerable<Setting> MixedTypes()
    {
        Setting given = settings.Required("QueryType", "All");
        bool heeded = given.Text().ToUpperInvariant() is "ALL" or "AGG";
        if (!heeded)
        {
            notes.Add($"As in that version, '{options.Later!.Text}' asks Q3, Q4 and Q5 unless QueryType is All.");
        }

        return TypesIn(heeded ? given : given with { Content = "Agg" });
    }

    private static IEnumerable<Setting> TypesIn(Setting list) =>
        from type in list.Items()
        from name in type.Text().ToUpperInvariant() switch
        {
            "ALL" => Everything,
            "AGG" => Aggregates,
            _ => [type.Text()],
        }
        select type with
        {
            Content = name,
        };

    private List<Query> Queries(IEnumerable<Setting> types, DataShape shape) =>
        [
            .. types
                .SelectMany(type => Variants(type, shape))
                .DistinctBy(query => (query.Kind, query.Values, query.Limit)),
        ];

    private IEnumerable<Query> Variants(Setting type, DataShape shape)
    {
        bool IsOneOf(params string[] names) => names.Contains(type.Text(), StringComparer.OrdinalIgnoreCase);
        Query query = AppConfigWorkload.ReadQuery(
            IsOneOf(AllValues, Limited, AllValuesLimited) ? type with { Content = "Q1" } : type,
            settings,
            firstId: 1,
            Filter
        ) with
        {
            Values = IsOneOf(AllValues, AllValuesLimited) ? shape.Values : 1,
        };
        if (IsOneOf(Limited, AllValuesLimited))
        {
            return Percentages()
                .Select(percent =>
                    query with
                    {
                        Limit = (int)Math.Clamp(Sizes.Max() * percent / 100, 1, WorkloadLimits.AnswerRows),
                    }
                );
        }

        return [query];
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
        if (settings["SensorsFilter"] is { } filter && !filter.Text().Equals("All", StringComparison.OrdinalIgnoreCase))
        {
            return filter;
        }

        return (settings["SensorsFilter"] ?? settings.Owner with { Key = "SensorsFilter" }) with
        {
            Content = $"1..{common.Sensors}",
        };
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
