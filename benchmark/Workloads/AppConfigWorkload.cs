using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>Reads a SciTS v1.0 App.config, giving each key the meaning that it has there.</summary>
internal static class AppConfigWorkload
{
    private const int MaxDays = 36_500;

    private static readonly Dictionary<string, string> Targets = new()
    {
        ["ClickhouseDB"] = "clickhouse",
        ["InfluxDB"] = "influxdb",
        ["TimescaleDB"] = "timescaledb",
        ["PostgresDB"] = "postgresql",
        ["DummyDB"] = "null",
    };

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
        if (settings["IngestionType"] is { } later)
        {
            throw later.Error(
                "belongs to a later form of App.config, in which the sizes mean something else.",
                "Use a file for SciTS v1.0, or write the workload in YAML."
            );
        }

        long start = WorkloadLimits.Start(settings.Required("StartTime", "2022-01-01T00:00:00"));
        int days = (int)settings.Required("DaySpan", "1").WholeNumber(1, MaxDays);
        var workload = new Workload(Path.GetFileNameWithoutExtension(file), [], [])
        {
            Seed = options.Seed ?? Workload.DefaultSeed,
            Timeout = TimeSpan.FromMinutes(10),
            Target = options.HasTargets && !options.UseAddresses ? null : settings.Required("TargetDatabase", "ClickhouseDB").Choice(Targets),
        };
        workload =
            options.Action == WorkloadAction.Read
                ? workload with
                {
                    Queries =
                    [
                        .. settings.Required("QueryType", "RangeQueryRawData").Items().DistinctBy(KindOf).Select(type => ReadQuery(type, settings)),
                    ],
                    Runs = (int)settings.Required("TestRetries", "20").WholeNumber(1, WorkloadLimits.Runs),
                    QueryRange = (start, (long)Int128.Min((Int128)start + TimeSpan.FromDays(days).Nanoseconds(), long.MaxValue)),
                }
                : workload with
                {
                    Loads = Loads(settings, workload.Seed, start, days, options.Action == WorkloadAction.Populate),
                };

        if (settings["GlancesPeriod"] is { } period)
        {
            workload = workload with { GlancesInterval = TimeSpan.FromSeconds(period.WholeNumber(1, 3600)) };
        }

        if (options.UseAddresses)
        {
            workload = AppConfigAddresses.AddTo(workload, settings);
        }

        List<string> notes = [.. workload.Notes];
        if (options.Action is null)
        {
            notes.Add("An App.config does not say what to do, so this is 'write'. Put 'read' or 'populate' after the file for the others.");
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

    private static List<Load> Loads(AppSettings settings, long seed, long start, int days, bool populate)
    {
        Setting origin = settings.Required("BatchSizeOptions", "20000");
        int[] sizes = WorkloadLimits.Sweep(origin, WorkloadLimits.BatchSize);
        int[] clients = WorkloadLimits.Sweep(settings.Required("ClientNumberOptions", "1"), WorkloadLimits.Clients);
        WorkloadLimits.CheckLoadCount(origin, sizes.Length * clients.Length);
        double batchesPerClient = (double)days * settings.Required("TestRetries", "500").WholeNumber(1, WorkloadLimits.Rows);
        int sensors = (int)settings.Required("SensorNumber", "100000").WholeNumber(1, WorkloadLimits.Sensors);

        Load LoadOf(LoadKind kind, int count, int size, double rows, int spanDays) =>
            new(
                kind,
                count,
                size,
                new Dataset(seed, sensors, WorkloadLimits.RowCount(origin, rows), start, TimeSpan.FromDays(Math.Min(spanDays, 2 * MaxDays))),
                origin
            );

        // In v1.0 each pair fills the next DaySpan days of one table, so a populated database has the rows and days of all.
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
        return [.. from count in clients from size in sizes select LoadOf(sweep, count, size, batchesPerClient * count * size, days)];
    }

    // The comments in the published files spell the names as Q1-RangeQueryRawData.
    private static QuestionKind KindOf(Setting type) =>
        QueryTypes
            .Where(known =>
                new[] { $"Q{(int)known.Value}", $"Q{(int)known.Value}-{known.Key}" }.Contains(type.Text(), StringComparer.OrdinalIgnoreCase)
            )
            .Select(known => (QuestionKind?)known.Value)
            .FirstOrDefault()
        ?? type.Choice(QueryTypes);

    private static Query ReadQuery(Setting type, AppSettings settings)
    {
        ulong Sensor(string key) => (ulong)settings.Required(key, "100").WholeNumber(0, WorkloadLimits.Sensors - 1);

        QuestionKind kind = KindOf(type);
        ulong[] sensors = kind switch
        {
            QuestionKind.OutOfRange => [Sensor("SensorID")],
            QuestionKind.Aggregate => [Sensor("SecondSensorID")],

            // v1.0 subtracts the first from the second.
            QuestionKind.Compare => [Sensor("SecondSensorID"), Sensor("FirstSensorID")],
            _ => WorkloadLimits.SensorIds(settings.Required("SensorsFilter", "1,2,3")),
        };
        if (sensors is [var second, var first] && first == second)
        {
            throw settings.Required("FirstSensorID", "100").Error("is the same as 'SecondSensorID'.", "Q5 compares two sensors: change one.");
        }

        var query = new Query(kind, TimeSpan.FromMinutes(settings.Required("DurationMinutes", "60").WholeNumber(1, MaxDays * 24 * 60)), sensors, type)
        {
            Function = kind == QuestionKind.Aggregate ? AggregateFunction.Stddev : AggregateFunction.Avg,
            Bounds =
                kind == QuestionKind.OutOfRange
                    ? WorkloadLimits.Bounds(settings.Required("MinValue", "100000"), settings.Required("MaxValue", "20000000"))
                    : null,
        };
        return query.HasBuckets
            ? query with
            {
                Every = TimeSpan.FromHours(settings.Required("AggregationIntervalHour", "1").WholeNumber(1, MaxDays * 24)),
            }
            : query;
    }
}
