using SciTS.Benchmark.Data;
using SciTS.Benchmark.Targets;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>
/// Reads an App.config of the published SciTS, giving each key the meaning that it has in that file's version.
/// </summary>
internal static class AppConfigWorkload
{
    private const int MaxDays = 36_500;

    private static readonly string[] UnsupportedTargets =
    [
        "MySQLDB",
        "DatalayertsDB",
        "RedisTimeSeriesDB",
        "VictoriametricsDB",
    ];

    private static readonly Dictionary<string, QuestionKind> QueryTypes = new()
    {
        ["RangeQueryRawData"] = QuestionKind.Raw,
        ["OutOfRangeQuery"] = QuestionKind.OutOfRange,
        ["STDDevQuery"] = QuestionKind.Aggregate,
        ["RangeQueryAggData"] = QuestionKind.Downsample,
        ["DifferenceAggQuery"] = QuestionKind.Compare,
    };

    public static Workload Parse(string text, string file, WorkloadOptions options)
    {
        var settings = new AppSettings(text, file);
        bool isLater = settings["IngestionType"] is not null;
        long start = WorkloadLimits.Start(settings.Required("StartTime", "2022-01-01T00:00:00"));
        var workload = new Workload(Path.GetFileNameWithoutExtension(file), [], [])
        {
            Seed = options.Seed ?? Workload.DefaultSeed,
            Timeout = TimeSpan.FromMinutes(10),
            Target =
                options.TargetDatabase is { } named ? TargetOf(new Setting("", 0, "DATABASE", named))
                : options.HasTargets && !options.UseAddresses ? null
                : TargetOf(settings.Required("TargetDatabase", "ClickhouseDB")),
        };
        if (isLater)
        {
            workload = new LaterAppConfig(settings, options, workload.Seed, start).AddTo(workload);
        }
        else
        {
            RefuseLaterWords(options, file);
            workload =
                options.Action == WorkloadAction.Read
                    ? workload with
                    {
                        Queries =
                        [
                            .. settings
                                .Required("QueryType", "RangeQueryRawData")
                                .Items()
                                .DistinctBy(KindOf)
                                .Select(type =>
                                    ReadQuery(type, settings, firstId: 0, () =>
                                        settings.Required("SensorsFilter", "1,2,3")
                                    )
                                ),
                        ],
                        Runs = (int)settings.Required("TestRetries", "20").WholeNumber(1, WorkloadLimits.Runs),
                        QueryRange = QueryRange(settings, start),
                    }
                    : workload with
                    {
                        Loads = Loads(
                            settings,
                            workload.Seed,
                            start,
                            DaySpan(settings).Days,
                            options.Action == WorkloadAction.Populate
                        ),
                    };
        }

        if (settings["GlancesPeriod"] is { } period)
        {
            workload = workload with { GlancesInterval = TimeSpan.FromSeconds(period.WholeNumber(1, 3600)) };
        }

        if (options.UseAddresses)
        {
            workload = AppConfigAddresses.AddTo(workload, settings);
        }

        List<string> notes = [.. workload.Notes];
        if (options is { Action: null, Later: null })
        {
            notes.Add(
                $"An App.config does not say what to do, so this is '{(isLater ? "read" : "write")}'. "
                    + "Put another action after the file."
            );
        }

        if (settings.Unused.Any())
        {
            notes.Add(
                $"Keys of {Path.GetFileName(file)} that are not used: {string.Join(", ", settings.Unused)}."
                    + (options.UseAddresses ? "" : " Its addresses are used only with --use-addresses.")
            );
        }

        return workload with
        {
            Notes = notes,
        };
    }

    public static void RefuseLaterWords(WorkloadOptions options, string file)
    {
        if ((options.Later?.Text ?? options.IngestionType) is { } word)
        {
            throw new InputException(
                $"'{word}' is for the later SciTS's App.config, which has the key IngestionType, "
                    + $"and {file} is not one.",
                "Use write, read or populate, or no action."
            );
        }
    }

    public static TimeSpan DaySpan(AppSettings settings) =>
        TimeSpan.FromDays(settings.Required("DaySpan", "1").WholeNumber(1, MaxDays));

    public static (long From, long To) QueryRange(AppSettings settings, long start) =>
        (start, (long)Int128.Min((Int128)start + DaySpan(settings).Nanoseconds(), long.MaxValue));

    private static string TargetOf(Setting setting)
    {
        Dictionary<string, string> known = TargetKind
            .All.Where(kind => kind.PublishedName is not null)
            .ToDictionary(kind => kind.PublishedName!, kind => kind.Name);
        if (UnsupportedTargets.Except(known.Keys).Contains(setting.Text(), StringComparer.OrdinalIgnoreCase))
        {
            throw setting.Error(
                $"cannot be '{setting.Text()}': that target is not supported.",
                $"Use one of {string.Join(", ", known.Keys)}, or give --target."
            );
        }

        return setting.Choice(known);
    }

    private static List<Load> Loads(AppSettings settings, long seed, long start, int days, bool populate)
    {
        Setting origin = settings.Required("BatchSizeOptions", "20000");
        int[] sizes = WorkloadLimits.Sweep(origin, WorkloadLimits.BatchSize);
        int[] clients = WorkloadLimits.Sweep(settings.Required("ClientNumberOptions", "1"), WorkloadLimits.Clients);
        WorkloadLimits.CheckLoadCount(origin, sizes.Length * clients.Length);
        double batchesPerClient =
            (double)days * settings.Required("TestRetries", "500").WholeNumber(1, WorkloadLimits.Rows);
        int sensors = (int)settings.Required("SensorNumber", "100000").WholeNumber(1, WorkloadLimits.Sensors);

        Load LoadOf(LoadKind kind, int count, int size, double rows, int spanDays) =>
            new(
                kind,
                count,
                size,
                new Dataset(
                    seed,
                    sensors,
                    WorkloadLimits.RowCount(origin, rows),
                    start,
                    TimeSpan.FromDays(Math.Min(spanDays, 2 * MaxDays))
                ),
                origin
            );

        // In v1.0 each pair fills the next DaySpan days of one table, so a populated database has the rows and days of
        // all.
        if (populate)
        {
            return
            [
                LoadOf(
                    LoadKind.Scaling,
                    clients.Max(),
                    sizes.Max(),
                    batchesPerClient * clients.Sum() * sizes.Sum(),
                    days * clients.Length * sizes.Length
                ),
            ];
        }

        LoadKind sweep =
            sizes.Length > 1 ? LoadKind.Batching
            : clients.Length > 1 ? LoadKind.Concurrency
            : LoadKind.Scaling;
        return
        [
            .. from count in clients
            from size in sizes
            select LoadOf(sweep, count, size, batchesPerClient * count * size, days),
        ];
    }

    // The comments in the published files spell the names as Q1-RangeQueryRawData.
    private static QuestionKind KindOf(Setting type) =>
        QueryTypes
            .Where(known =>
                new[] { $"Q{(int)known.Value}", $"Q{(int)known.Value}-{known.Key}" }.Contains(
                    type.Text(),
                    StringComparer.OrdinalIgnoreCase
                )
            )
            .Select(known => (QuestionKind?)known.Value)
            .FirstOrDefault()
        ?? type.Choice(QueryTypes);

    /// <param name="firstId">What the file calls sensor 0.</param>
    /// <param name="filter">Gives the sensors of Q1 and Q4.</param>
    public static Query ReadQuery(Setting type, AppSettings settings, uint firstId, Func<Setting> filter)
    {
        ulong Sensor(string key) =>
            (ulong)settings.Required(key, "100").WholeNumber(firstId, WorkloadLimits.Sensors - 1) - firstId;
        ulong Filtered(ulong id)
        {
            if (id >= firstId)
            {
                return id - firstId;
            }

            throw filter().Error($"has the id {id}.", $"In this version the ids start at {firstId}.");
        }

        QuestionKind kind = KindOf(type);
        ulong[] sensors = kind switch
        {
            QuestionKind.OutOfRange => [Sensor("SensorID")],
            QuestionKind.Aggregate => [Sensor("SecondSensorID")],

            // v1.0 subtracts the first from the second.
            QuestionKind.Compare => [Sensor("SecondSensorID"), Sensor("FirstSensorID")],
            _ => [.. WorkloadLimits.SensorIds(filter()).Select(Filtered)],
        };
        if (sensors is [var second, var first] && first == second)
        {
            throw settings
                .Required("FirstSensorID", "100")
                .Error("is the same as 'SecondSensorID'.", "Q5 compares two sensors: change one.");
        }

        var query = new Query(
            kind,
            TimeSpan.FromMinutes(settings.Required("DurationMinutes", "60").WholeNumber(1, MaxDays * 24 * 60)),
            sensors,
            type
        )
        {
            Function = kind == QuestionKind.Aggregate ? AggregateFunction.Stddev : AggregateFunction.Avg,
            Bounds =
                kind == QuestionKind.OutOfRange
                    ? WorkloadLimits.Bounds(
                        settings.Required("MinValue", "100000"),
                        settings.Required("MaxValue", "20000000")
                    )
                    : null,
        };
        if (query.HasBuckets)
        {
            return query with
            {
                Every = TimeSpan.FromHours(
                    settings.Required("AggregationIntervalHour", "1").WholeNumber(1, MaxDays * 24)
                ),
            };
        }

        return query;
    }
}
