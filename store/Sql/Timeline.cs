using SciTS.Core;

namespace SciTS.Store.Sql;

/// <summary>
/// Turns the samples of some sensors into steps. A step lasts from one sample to the next, is cut to the window, and
/// leaves out the gaps. After a gap, the value from before it holds again until the next sample.
/// </summary>
/// <param name="Sensors">What stands after IN for the sensors' ids: an array, or a subquery.</param>
/// <param name="Window">It must not reach beyond the present.</param>
internal sealed record Timeline(string Sensors, SqlWindow Window)
{
    /// <summary>The rows of <c>earlier_hours</c>, for <see cref="Within"/>.</summary>
    public const string EarlierRows = "SELECT arrayJoin(earlier_hours)";

    private static readonly long Hour = Tier.Hour.Width.Nanoseconds();

    private const int EdgeRank = 4;

    public string From => $"toInt64({Window.From})";

    public string To => $"toInt64({Window.To})";

    /// <summary>
    /// Entries for a WITH clause. They are arrays, because ClickHouse would run a subquery again for each use.
    /// <c>edges</c> has the sensor, the time and the change in the number of gaps, for the ends of each gap and of the
    /// window. <c>earlier_hours</c> has each sensor's last hour with samples before the window's first hour.
    /// </summary>
    public string Definitions =>
        $"{SqlText.Subquery(Edges())} AS edges,\n{SqlText.Subquery(EarlierHours())} AS earlier_hours";

    /// <summary>The FROM clause of the sensors' rows in a table. More conditions may follow with AND.</summary>
    public string RowsOf(string table) => $"FROM {table}\nPREWHERE sensor_id IN {Sensors}";

    /// <summary>The condition for a tier's rows in the window, and in the row of a rollup in which it starts.</summary>
    public string InWindow(Tier tier, Tier rollup)
    {
        long width = rollup.Width.Nanoseconds();
        SqlInteger to = tier == Tier.Raw ? Window.To : Window.To.RoundUpTo(width);
        return new TierPart(tier, new SqlWindow(Window.From.RoundDownTo(width), to)).TimeCondition;
    }

    /// <summary>Gives the sensor and the number of each of a rollup's rows that an edge cuts.</summary>
    public static string CutRows(Tier tier)
    {
        string width = $"toInt64({tier.Width.Nanoseconds()})";
        return $"SELECT edge.1, intDiv(edge.2, {width}) FROM system.one ARRAY JOIN edges AS edge WHERE edge.2 % {width} != 0";
    }

    /// <summary>
    /// The condition for a tier's rows to lie in some rows of a rollup. The primary index follows only a plain division,
    /// which rounds the wrong way before 1970, so it takes in all rows from before then.
    /// </summary>
    /// <param name="rows">A statement that gives each row's sensor and number, counted from the Unix epoch.</param>
    public static string Within(Tier tier, Tier rollup, string rows)
    {
        string number =
            tier == Tier.Raw
                ? $"intDiv(toUnixTimestamp64Nano(time), toInt64({rollup.Width.Nanoseconds()}))"
                : $"intDiv(toUnixTimestamp64Second(time), toInt64({rollup.Width.TotalSeconds}))";
        return $"(time < fromUnixTimestamp64Second(0) OR (sensor_id, {number}) IN {SqlText.Subquery(rows)})";
    }

    /// <summary>
    /// Gives <c>sensor_id</c>, <c>start</c>, <c>end</c> and <c>state</c> of each step. Some have no length. Before a
    /// sensor's first event, the state has its type's default.
    /// </summary>
    /// <param name="events">
    /// Each gives <c>sensor_id</c>, <c>at</c>, <c>ordinal</c>, <c>rank</c>, the <c>next</c> state and a <c>gap_change</c> of 0.
    /// Of several events for one sample, that of
    /// the highest rank counts.
    /// </param>
    /// <param name="noState">A state that is ignored. A state is a tuple that starts with the value.</param>
    public string Steps(IEnumerable<string> events, string noState)
    {
        string edges =
            $"SELECT edge.1, edge.2, {uint.MaxValue}, {EdgeRank}, {noState}, edge.3 FROM system.one ARRAY JOIN edges AS edge";
        string all = string.Join("\nUNION ALL\n", [.. events, edges]);

        // Each event ends the step that the events before it have left.
        string steps = $"""
            SELECT sensor_id, max(at) OVER before AS start, at AS end, anyLastIf(next, rank != {EdgeRank}) OVER before AS state,
              sum(gap_change) OVER before AS gaps, count() OVER before AS earlier_events
            FROM {SqlText.Subquery(all)}
            WINDOW before AS (PARTITION BY sensor_id ORDER BY at, ordinal, rank, next.1, gap_change DESC
              ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
            """;
        return $"""
            SELECT sensor_id, start, end, state
            FROM {SqlText.Subquery(steps)}
            WHERE earlier_events > 0 AND gaps = 0 AND start >= {From} AND start < {To}
            """;
    }

    /// <summary>The event of each sensor's newest sample, which is kept when its tiers have expired.</summary>
    public string NewestEvents(string state) =>
        $"""
            SELECT sensor_id, toUnixTimestamp64Nano(sample_time) AS at, ordinal, toUInt8(3) AS rank, {state} AS next, 0 AS gap_change
            FROM latest_samples FINAL WHERE sensor_id IN {Sensors} AND at < {From}
            """;

    /// <summary>
    /// Cuts steps at the edges of the buckets. It adds <c>bucket</c>, <c>piece_start</c>, <c>piece_end</c> and the
    /// <c>length</c> in nanoseconds, and leaves out steps with no length.
    /// </summary>
    public static string Pieces(string steps, Buckets buckets)
    {
        // A step can be longer than a signed number holds.
        const string Length = "toFloat64(toUInt64(piece_end - piece_start)) AS length";
        if (buckets.IsWholeWindow)
        {
            return $"SELECT *, 0 AS bucket, start AS piece_start, end AS piece_end, {Length}\n"
                + $"FROM {SqlText.Subquery(steps)} WHERE end > start";
        }

        string numbered = $"""
            SELECT *, {buckets.NumberAt("start")} AS first_bucket, {buckets.NumberAt("(end - 1)")} AS last_bucket
            FROM {SqlText.Subquery(steps)} WHERE end > start
            """;
        return $"""
            SELECT *, bucket, if(bucket = first_bucket, start, {buckets.StartOf("bucket")}) AS piece_start,
              if(bucket = last_bucket, end, {buckets.StartOf("bucket + 1")}) AS piece_end, {Length}
            FROM {SqlText.Subquery(numbered)}
            ARRAY JOIN range(first_bucket, last_bucket + 1) AS bucket
            """;
    }

    // A gap concerns one sensor, the sensors of a server, or all.
    private string Edges()
    {
        string edges = $"""
            SELECT sensor_id, greatest(least(edge.1, {To}), {From}) AS at, toInt8(edge.2) AS gap_change
            FROM (
              SELECT DISTINCT sensor_id, arrayJoin([concat('=', name), concat('*', substring(name, 1, position(name, '/'))), '*']) AS scope
              FROM sensor_names WHERE sensor_id IN {Sensors}
            ) AS names
            LEFT JOIN (
              SELECT if(sensor = '', concat('*', prefix), concat('=', sensor)) AS scope,
                groupArrayArray([(toUnixTimestamp64Nano(start), 1), (if(is_open, {To}, toUnixTimestamp64Nano(end)), -1)]) AS ends
              FROM gaps WHERE toUnixTimestamp64Nano(start) < {To} AND end > start AND (is_open OR toUnixTimestamp64Nano(end) > {From})
              GROUP BY scope
            ) AS concerned USING scope
            ARRAY JOIN if(scope = '*', arrayConcat(ends, [({From}, 0), ({To}, 0)]), ends) AS edge
            """;
        return $"SELECT groupArray((sensor_id, at, gap_change))\nFROM {SqlText.Subquery(edges)}";
    }

    // The maximum is of numbers, because once ClickHouse has compiled it, that of times takes 1969 for later than 1970.
    private string EarlierHours()
    {
        string hours = $"""
            SELECT sensor_id, intDiv(max(toUnixTimestamp64Second(time)), toInt64({Tier.Hour.Width.TotalSeconds})) AS hour
            {RowsOf(Tier.Hour.Table)} AND time < fromUnixTimestamp64Second({Window.From.RoundDownTo(Hour).InSeconds()})
            GROUP BY sensor_id
            """;
        return $"SELECT groupArray((sensor_id, hour))\nFROM {SqlText.Subquery(hours)}";
    }
}
