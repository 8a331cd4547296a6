using System.Data.Common;
using System.Runtime.CompilerServices;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store;
using SciTS.Store.Queries;

namespace SciTS.Dashboards;

/// <summary>A sample.</summary>
/// <param name="Time">In nanoseconds.</param>
internal readonly record struct Reading(long Time, string Sensor, SampleValue Value, uint Status)
{
    public long TimeMs => Readings.Milliseconds(Time);

    public double Number => Value.Number;

    /// <summary>Whether aggregates use it.</summary>
    public bool Counts => Core.Status.IsGood(Status) && double.IsFinite(Number);

    /// <summary>Its age in whole seconds of the clock.</summary>
    public double AgeAt(long nowMs) => Timestamps.FloorDivide(nowMs, 1000) - Timestamps.FloorDivide(TimeMs, 1000);
}

/// <summary>A sensor's figures in a bucket, in the order in which their functions were asked for.</summary>
internal sealed record Bucket(long TimeMs, string Sensor, double?[] Figures);

/// <summary>The query engine would do this badly or not at all, so the panel's SQL is run instead.</summary>
internal sealed class NeedsSqlException : Exception;

/// <summary>
/// The query engine as panels use it. Sensors are whole names, of which unknown ones are left out, and ranges are in
/// milliseconds.
/// </summary>
internal sealed class Readings(IReadableStore store, CancellationToken cancel)
{
    public static long NowMs => Milliseconds(Timestamps.Now);

    public CancellationToken Cancel => cancel;

    // Panels have no place for the engine's notes.
    private QueryEngine Engine => new(store, fresh: false, notes: []);

    public static long Milliseconds(long nanoseconds) =>
        Timestamps.FloorDivide(nanoseconds, Timestamps.NanosecondsPerMillisecond);

    public static long Nanoseconds(long milliseconds) =>
        long.CreateSaturating((Int128)milliseconds * Timestamps.NanosecondsPerMillisecond);

    /// <summary>Gives an SQL array of the sensors' ids.</summary>
    public static string IdsOf(IEnumerable<string> sensors) =>
        $"[{string.Join(',', sensors.Select(SensorNames.IdOf))}]";

    /// <summary>Whether ClickHouse could not be reached.</summary>
    public static bool IsAway(Exception error) =>
        error is RefusedException { Cause: Refusal.StoreAway } or HttpRequestException { StatusCode: null };

    /// <summary>For what a panel is better with, but can be drawn without while ClickHouse is away.</summary>
    public static async Task<List<T>> UnlessAwayAsync<T>(Task<List<T>> reading)
    {
        try
        {
            return await reading;
        }
        catch (Exception error) when (IsAway(error))
        {
            return [];
        }
    }

    public bool HasRawSamplesAt(long timeMs) =>
        !store.Retention.TryGetValue(Tier.Raw, out TimeSpan kept) || timeMs >= NowMs - kept.WholeMilliseconds();

    /// <summary>Gives the sensors that match a glob, by name.</summary>
    public async IAsyncEnumerable<CatalogEntry> CatalogAsync(string glob)
    {
        var parameters = new QueryParameters();
        parameters.Add("sensor", glob);
        await foreach (object?[] row in RowsAsync(Engine.ListSensorsAsync(parameters, cancel), cancel))
        {
            yield return CatalogEntry.Of(row);
        }
    }

    /// <summary>Gives the sensors in the order of their names here.</summary>
    public async Task<List<CatalogEntry>> DescribeAsync(IEnumerable<string> sensors)
    {
        List<CatalogEntry> entries = [];
        foreach (string name in sensors.Distinct().Where(store.Knows))
        {
            entries.AddRange(await CatalogAsync(name).Where(entry => entry.Name == name).ToListAsync(cancel));
        }

        return entries;
    }

    /// <summary>Q1.</summary>
    public IAsyncEnumerable<Reading> RawAsync(IEnumerable<string> sensors, long fromMs, long toMs) =>
        AskAsync(new Query(QuestionKind.Raw, Known(sensors), WindowOf(fromMs, toMs))).Select(ReadingOf);

    /// <summary>Q3: one row, or none if there are no values.</summary>
    /// <param name="isWide">Whether the row has the functions of each sensor in turn, by name.</param>
    public async Task<double?[]?> AggregateAsync(
        IEnumerable<string> sensors,
        TimeRange range,
        IReadOnlyList<QueryFunction> functions,
        bool isWide
    )
    {
        var query = new Query(QuestionKind.Aggregate, Known(sensors), WindowOf(range.From, range.To))
        {
            Functions = functions,
            IsWide = isWide,
        };
        return (await AskAsync(query).ToListAsync(cancel)) is [var row] ? FiguresOf(row) : null;
    }

    /// <summary>Gives the time for which a held sensor's value was a finite number. It reads every sample.</summary>
    public async Task<double> SecondsWithNumberAsync(string sensor, TimeRange range)
    {
        var query = new Query(QuestionKind.Aggregate, Known([sensor]), WindowOf(range.From, range.To))
        {
            Functions = [QueryFunction.TimeInState],
        };
        return await AskAsync(query)
            .Where(row => double.IsFinite(((SampleValue)row[1]!).Number))
            .Select(row => (double)row[2]!)
            .SumAsync(cancel);
    }

    /// <summary>Q4, by time and then by name, in buckets of the range's interval.</summary>
    public Task<List<Bucket>> BucketsAsync(
        IEnumerable<string> sensors,
        TimeRange range,
        IEnumerable<AggregateFunction> functions,
        Weight? weight = null
    ) => BucketsAsync(sensors, range, [.. functions.Select(QueryFunction.Of)], weight);

    public async Task<List<Bucket>> BucketsAsync(
        IEnumerable<string> sensors,
        TimeRange range,
        IReadOnlyList<QueryFunction> functions,
        Weight? weight = null
    )
    {
        var query = new Query(QuestionKind.Downsample, Known(sensors), WindowOf(range.From, range.To))
        {
            Every = TimeSpan.FromMilliseconds(range.Interval),
            Functions = functions,
            Weight = weight,
        };
        return await AskAsync(query)
            .Select(row => new Bucket(Milliseconds((long)row[0]!), (string)row[1]!, FiguresOf(row.AsSpan(2))))
            .ToListAsync(cancel);
    }

    public IAsyncEnumerable<Reading> NewestAsync(IEnumerable<string> sensors) => StateAsync(sensors, Timestamps.Now);

    /// <summary>Gives each sensor's last Good number before a time, as far as it can be found.</summary>
    public async Task<List<Reading>> EarlierAsync(IEnumerable<string> sensors, long timeMs)
    {
        List<Reading> last = await UnlessAwayAsync(
            StateAsync(sensors, Nanoseconds(timeMs) - 1).ToListAsync(cancel).AsTask()
        );
        var further = last.Where(one => !one.Counts)
            .ToDictionary(one => SensorNames.IdOf(one.Sensor), one => one.Sensor);
        last.RemoveAll(one => !one.Counts);
        if (further.Count > 0)
        {
            string select =
                "SELECT toUnixTimestamp64Nano(time), sensor_id, value "
                + $"FROM query_before(sensors = {IdsOf(further.Values)}, from_ms = {timeMs})";
            last.AddRange(
                await UnlessAwayAsync(
                    SelectAsync(select, row => new Reading(
                        row.GetInt64(0),
                        further[row.GetFieldValue<ulong>(1)],
                        SampleValue.Of(row.GetDouble(2)),
                        Status.Good
                    ))
                )
            );
        }

        return last;
    }

    /// <summary>Gives the gaps of any sensor that overlap the range, by their start.</summary>
    public async Task<List<Gap>> GapsAsync(TimeRange range)
    {
        var parameters = new QueryParameters();
        parameters.Add("from", Timestamps.Format(Nanoseconds(range.From)));
        parameters.Add("to", Timestamps.Format(Nanoseconds(range.To)));
        return await RowsAsync(Engine.ListGapsAsync(parameters, cancel), cancel)
            .Select(row => new Gap((string)row[0]!, (string)row[1]!, (long)row[2]!, (long)row[3]!, (string)row[4]!))
            .ToListAsync(cancel);
    }

    /// <summary>For the little that only the store's views know.</summary>
    public async Task<List<T>> SelectAsync<T>(Statement select, Func<DbDataReader, T> decode) =>
        await (await store.OpenAsync(fresh: false, notes: [], cancel)).RowsAsync(select, decode, cancel);

    private static Window WindowOf(long fromMs, long toMs) => new(Nanoseconds(fromMs), Nanoseconds(toMs));

    private static Reading ReadingOf(object?[] row) =>
        new((long)row[0]!, (string)row[1]!, (SampleValue)row[2]!, (uint)row[3]!);

    private static double?[] FiguresOf(ReadOnlySpan<object?> cells)
    {
        double?[] figures = new double?[cells.Length];
        for (int at = 0; at < cells.Length; at++)
        {
            figures[at] = (double?)cells[at];
        }

        return figures;
    }

    // To the engine a glob that matches nothing is a mistake, and to a panel it is an empty answer.
    private static async IAsyncEnumerable<object?[]> RowsAsync(
        Task<Answer> asking,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        Answer answer;
        try
        {
            answer = await asking;
        }
        catch (RefusedException refusal) when (refusal.Cause == Refusal.NotFound)
        {
            yield break;
        }

        await foreach (object?[] row in answer.Rows.WithCancellation(cancel))
        {
            yield return row;
        }
    }

    private IAsyncEnumerable<object?[]> AskAsync(Query query) =>
        query.Patterns.Count == 0
            ? AsyncEnumerable.Empty<object?[]>()
            : RowsAsync(Engine.AnswerAsync(query, isPlotted: false, cancel), cancel);

    // A name with * or ? matches itself too, so only the other sensors' rows have to be left out.
    private IAsyncEnumerable<Reading> StateAsync(IEnumerable<string> sensors, long at)
    {
        HashSet<string> known = [.. sensors.Where(store.Knows)];
        return known.Count == 0
            ? AsyncEnumerable.Empty<Reading>()
            : RowsAsync(Engine.StateAsync(new StateQuery([.. known], at), cancel), cancel)
                .Select(ReadingOf)
                .Where(reading => known.Contains(reading.Sensor));
    }

    // The engine would take a name with * or ? for a glob.
    private List<string> Known(IEnumerable<string> sensors)
    {
        List<string> known = [.. sensors.Distinct().Where(store.Knows)];
        return known.Exists(name => new Glob(name).HasWildcards) ? throw new NeedsSqlException() : known;
    }
}
