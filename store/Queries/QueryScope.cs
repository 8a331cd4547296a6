using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>A query whose sensors have been looked up, with all that its statements share.</summary>
internal sealed class QueryScope
{
    /// <param name="sensors">In the order of the answer. A row gives its sensor as an index into these.</param>
    /// <param name="held">Those of the sensors that are weighted by time.</param>
    public QueryScope(
        Query query,
        List<string> sensors,
        HashSet<string> held,
        IReadOnlyDictionary<Tier, TimeSpan> retention
    )
    {
        Query = query;
        Sensors = sensors;
        Held = held;
        Past = query.Window with { To = Math.Max(query.Window.From, Math.Min(query.Window.To, Timestamps.Now)) };
        Buckets = BucketsOf(query);
        Tiers = new TierChoice(query, Buckets, sensors.Count, retention);

        var past = new SqlWindow(Past.From, Past.To);
        string? sampled = held.Count < sensors.Count ? "chosen_sampled" : null;
        Selection = new Selection(
            SqlText.Chosen,
            new SqlWindow(query.Window.From, query.Window.To),
            Buckets,
            Tiers.Plan
        )
        {
            CountersRawFrom = Tiers.CountersRawFrom,
            Held = held.Count > 0 ? new Timeline(sampled is null ? SqlText.Chosen : "chosen_held", past) : null,
            Stepped = new Timeline(SqlText.Chosen, past, held.Count == 0 ? SqlText.Chosen : sampled),
        };
    }

    public Query Query { get; }

    public List<string> Sensors { get; }

    public HashSet<string> Held { get; }

    /// <summary>The part of the window that is not in the future.</summary>
    public Window Past { get; }

    public Buckets Buckets { get; }

    public TierChoice Tiers { get; }

    public Selection Selection { get; }

    public bool HasBothKinds => Held.Count > 0 && Held.Count < Sensors.Count;

    public string SensorIndex =>
        $"toInt32(transform(sensor_id, {SqlText.Chosen}, range({Sensors.Count}), 0)) AS sensor_index";

    /// <summary>Finds which of the sensors are held, unless the query says how to weigh them or has no use for that.</summary>
    public static async Task<QueryScope> OpenAsync(
        ReadSession session,
        Query query,
        List<string> sensors,
        bool needsKinds,
        CancellationToken cancel
    )
    {
        HashSet<string> held = [];
        if (needsKinds && query.Weight == Weight.Time)
        {
            held.UnionWith(sensors);
        }
        else if (needsKinds && query.Weight is null)
        {
            string select = $"SELECT name FROM held_sensors WHERE sensor_id IN {SqlText.Chosen}";
            held.UnionWith(
                await session.ClickHouse.RowsAsync(SqlText.WithChosen(sensors, select), row => row.GetString(0), cancel)
            );
        }

        return new QueryScope(query, sensors, held, session.Store.Retention);
    }

    /// <summary>Gives a statement the arrays that it names. They may take megabytes, and so are written only once.</summary>
    public string Statement(string select)
    {
        List<string> definitions = [$"{SqlText.IdsOf(Sensors)} AS {SqlText.Chosen}"];
        if (HasBothKinds)
        {
            definitions.Add($"{SqlText.IdsOf(Held)} AS chosen_held");
            definitions.Add($"{SqlText.IdsOf(Sensors.Except(Held))} AS chosen_sampled");
        }

        if (Buckets is ListedBuckets listed)
        {
            definitions.Add(listed.Definition);
        }

        return $"WITH {string.Join(", ", definitions)} {select}";
    }

    private static Buckets BucketsOf(Query query)
    {
        if (
            query is { Zone: { } zone, Every.Ticks: > 0 }
            && LocalBuckets.EdgesOf(query.Window, query.Every, zone) is { } edges
        )
        {
            return new ListedBuckets(edges);
        }

        return new EvenBuckets(query.Every.Nanoseconds());
    }
}
