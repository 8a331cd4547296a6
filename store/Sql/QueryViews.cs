using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Store.Sql;

/// <summary>
/// Generates the parameterized views through which dashboards and SQL clients ask the five questions. Their text is
/// committed as a migration, and a test fails until a change here has a new one.
/// </summary>
internal static class QueryViews
{
    private const string Sensors = "{sensors:Array(UInt64)}";

    // The years 1688 to 2251, which leaves room for a bucket at either end of the times that 64 bits hold.
    private const long MaxMilliseconds = 8_900_000_000_000;

    private const string Held = "(SELECT arrayJoin(held))";

    // A subquery makes it one instant, wherever the statement uses it.
    private const string Now = "assumeNotNull((SELECT toUnixTimestamp64Nano(now64(9))))";

    // ClickHouse passes a filter on the name through this join to the tables' index. Through an ANY join it would not.
    private const string JoinNames =
        "LEFT JOIN (SELECT DISTINCT sensor_id, name AS sensor FROM sensor_names) AS names USING sensor_id";

    private static readonly IReadOnlyList<QueryFunction> Functions =
    [
        .. QueryFunction.Statistics,
        QueryFunction.KnownSeconds,
    ];

    public static IEnumerable<string> All =>
        [
            .. Tier.Rollups.Select(ReadingsPer),
            Raw(),
            Before(),
            .. Questions("query", weighsByKind: true),
            // ClickHouse takes ten times as long to plan the steps as the rest, even if no sensor is held.
            .. Questions("sampled", weighsByKind: false),
            Increase(),
            Step(),
        ];

    // Q4 of all sensors and all time. ClickHouse passes a filter on the sensor's id down to the tables. Without
    // the list of columns, it would plan the view to find them, which doubles the time of a first start.
    private static string ReadingsPer(Tier tier)
    {
        long hour = Tier.Hour.Width.Nanoseconds();
        var window = new SqlWindow(
            ((SqlInteger)long.MinValue).RoundDownTo(hour),
            ((SqlInteger)long.MaxValue).RoundUpTo(hour)
        );
        SqlInteger earliest = ((SqlInteger)(-MaxMilliseconds * 1_000_000)).RoundDownTo(hour);
        var buckets = new EvenBuckets(tier.Width.Nanoseconds());
        var selection = new Selection(
            "(SELECT sensor_id FROM sensor_names)",
            window,
            buckets,
            [new TierPart(tier, window)]
        )
        {
            Held = new Timeline(Held, new SqlWindow(earliest, new SqlInteger("now_ns"))),
        };
        return $"""
            CREATE OR REPLACE VIEW readings_per_{tier.Name}
            (time DateTime64(0, 'UTC'), sensor String, sensor_id UInt64, avg Float64, min Float64, max Float64, sum Float64,
              count UInt64, stddev Nullable(Float64), first Float64, last Float64, known_seconds Nullable(Float64)) AS
            WITH (SELECT groupArray(sensor_id) FROM held_sensors) AS held, {Now} AS now_ns
            SELECT fromUnixTimestamp64Second(bucket * {tier.Width.TotalSeconds}, 'UTC') AS time, sensor, sensor_id,
              ifNull(avg, nan) AS avg, min, max, sum, count, stddev, first, last, known_seconds
            FROM {SqlText.Subquery(new QuestionSql(selection).Downsample(Functions))} AS buckets
            {JoinNames}
            """;
    }

    private static string[] Questions(string prefix, bool weighsByKind) =>
        [
            OutOfRange($"{prefix}_out_of_range", new View(hasBuckets: true, Tier.Rollups, weighsByKind)),
            Aggregate($"{prefix}_aggregate", new View(hasBuckets: false, Tier.Rollups, weighsByKind)),
            Downsample($"{prefix}_downsample", new View(hasBuckets: true, Tier.Rollups, weighsByKind)),
            Compare($"{prefix}_compare", new View(hasBuckets: true, Tier.Rollups, weighsByKind)),
        ];

    private static string Before()
    {
        string earlier = EarlierSamples.Of(Sensors, new SqlInteger("from_ns"));
        return $"""
            CREATE OR REPLACE VIEW query_before AS
            WITH {NanosecondsOf("from", -MaxMilliseconds)} AS from_ns
            SELECT sensor_id, fromUnixTimestamp64Nano(at, 'UTC') AS time, value
            FROM {SqlText.Subquery(earlier)}
            """;
    }

    private static string NanosecondsOf(string name, long minMilliseconds) =>
        $"toInt64(least(greatest({{{name}_ms:Int64}}, {minMilliseconds}), {MaxMilliseconds})) * 1000000";

    private static string Raw()
    {
        var view = new View(hasBuckets: false, rollups: []);
        return view.Create("query_raw", "*", view.Question.Raw());
    }

    // As in the API, the catalog's limits are used only if neither limit is given.
    private static string OutOfRange(string name, View view)
    {
        const string Min = "{min:Nullable(Float64)}";
        const string Max = "{max:Nullable(Float64)}";
        view.Define("has_limits", $"coalesce({Min}, {Max}) IS NOT NULL");
        view.Define(
            "catalog",
            "(SELECT (mapFromArrays(groupArray(sensor_id), groupArray((min, max))),) "
                + $"FROM sensor_limits WHERE sensor_id IN {Sensors}).1"
        );
        string question = view.Question.OutOfRange(
            $"if(has_limits, {Min}, catalog[sensor_id].1)",
            $"if(has_limits, {Max}, catalog[sensor_id].2)"
        );
        return view.Create(name, $"{View.BucketTime}, sensor_id, min, max", question);
    }

    private static string Aggregate(string name, View view) =>
        view.Create(name, "*", view.Question.AggregateBySensor(Functions));

    private static string Downsample(string name, View view) =>
        view.Create(name, $"{View.BucketTime}, sensor_id, {ColumnsOf(Functions)}", view.Question.Downsample(Functions));

    private static string Compare(string name, View view) =>
        view.Create(
            name,
            $"{View.BucketTime}, {ColumnsOf(QueryFunction.Statistics)}",
            view.Question.Compare(QueryFunction.Statistics)
        );

    private static string ColumnsOf(IEnumerable<QueryFunction> functions) =>
        string.Join(", ", functions.Select(function => function.Name));

    private static string Increase()
    {
        var view = new View(hasBuckets: true, Tier.Rollups);
        string increase = IncreaseSql.Of(view.Selection, "{starts_at_zero:Bool}");
        return view.Create("query_increase", $"{View.BucketTime}, sensor_id, increase, seconds", increase);
    }

    // From half a rollup's width on, a plot's step is rounded up to whole widths, so that the rollup can answer.
    private static string Step()
    {
        var wanted = new SqlInteger("{wanted_ms:Int64}");
        IEnumerable<string> cases = Tier
            .Rollups.Reverse()
            .Select(tier => tier.Width.WholeMilliseconds())
            .Select(width => $"{wanted} >= {width / 2}, {wanted.RoundUpTo(width)},");
        return "CREATE OR REPLACE VIEW query_step AS\nSELECT "
            + $"toInt64(multiIf(\n{SqlText.Indent(string.Join('\n', cases))}\n  {wanted})) AS step_ms";
    }

    /// <summary>What the views share: the parameters of the window and the buckets, and the plan for them.</summary>
    private sealed class View
    {
        public const string BucketTime = "fromUnixTimestamp64Milli(bucket * intDiv(every_ns, 1000000), 'UTC') AS time";

        private readonly List<string> definitions = [];

        public View(bool hasBuckets, IEnumerable<Tier> rollups, bool weighsByKind = false)
        {
            var window = new SqlWindow(
                DefineNanoseconds("from", -MaxMilliseconds),
                DefineNanoseconds("to", -MaxMilliseconds)
            );
            SqlInteger every = hasBuckets ? DefineNanoseconds("every", minMilliseconds: 1) : 0;
            List<TierPart> plan = TierPlan.Split(window, every, rollups, (name, boundary) =>
                Define(name, boundary.Sql)
            );
            Selection = new Selection(Sensors, window, new EvenBuckets(every), plan);
            if (weighsByKind)
            {
                Define("held", $"(SELECT groupArray(sensor_id) FROM held_sensors WHERE sensor_id IN {Sensors})");
                SqlInteger end = Define("past_to_ns", $"greatest(from_ns, least(to_ns, {Now}))");
                Selection = Selection with { Held = new Timeline(Held, window with { To = end }) };
            }
        }

        public Selection Selection { get; }

        public QuestionSql Question => new(Selection);

        public SqlInteger Define(string name, string sql)
        {
            definitions.Add($"{sql} AS {name}");
            return new SqlInteger(name);
        }

        public string Create(string name, string columns, string question) =>
            $"""
                CREATE OR REPLACE VIEW {name} AS
                WITH
                {SqlText.Indent(string.Join(",\n", definitions))}
                SELECT {columns}
                FROM {SqlText.Subquery(question)}
                """;

        private SqlInteger DefineNanoseconds(string name, long minMilliseconds) =>
            Define($"{name}_ns", NanosecondsOf(name, minMilliseconds));
    }
}
