using System.Data.Common;
using System.Text;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Ingest.Answers;
using SciTS.Ingest.Store;

namespace SciTS.Ingest.Queries;

/// <summary>Answers the five questions.</summary>
internal static class QueryAnswers
{
    private static readonly Column Time = new("time", ColumnType.Time);
    private static readonly Column Sensor = new("sensor", ColumnType.Text);
    private static readonly Column Value = new("value", ColumnType.Number);

    private static readonly Dictionary<QuestionKind, Column[]> Columns = new()
    {
        [QuestionKind.Raw] = [Time, Sensor, new("value", ColumnType.Sample), new("status", ColumnType.Status)],
        [QuestionKind.OutOfRange] = [Time, new("min", ColumnType.Number), new("max", ColumnType.Number)],
        [QuestionKind.Aggregate] = [Value],
        [QuestionKind.Downsample] = [Time, Sensor, Value],
        [QuestionKind.Compare] = [Time, Value],
    };

    /// <summary>Whatever can be refused is refused here. The rows are fetched when they are read.</summary>
    public static async Task<Answer> AnswerAsync(
        this Reading reading,
        Query query,
        bool plotted,
        CancellationToken cancel
    )
    {
        List<string> sensors = await SensorsOfAsync(reading, query, cancel);
        if (query is { Kind: QuestionKind.OutOfRange, Min: null, Max: null })
        {
            (double? min, double? max) = await reading.SharedLimitsAsync(sensors, cancel);
            query = query with { Min = min, Max = max };
        }

        Chart? chart = plotted ? await reading.ChartAsync(query, sensors, cancel) : null;
        List<TierPart> plan =
            query.Kind == QuestionKind.Raw
                ? [new TierPart(Tier.Raw, [query.Window])]
                : TierPlan.For(query.Window, query.Every, sensors.Count, reading.Store.Retention);
        foreach (string warning in TierPlan.Warnings(plan, reading.Store.Retention))
        {
            reading.Notes.Add(warning);
        }

        var sql = new QuerySql(query, sensors, plan);
        if (MostRows(query, sensors.Count) > reading.Store.ResultRows)
        {
            string remedy =
                "Ask for a shorter window, fewer sensors or "
                + $"{(query.Kind == QuestionKind.Raw ? "'downsample'" : "wider buckets")}.";
            await reading.RefuseTooManyRowsAsync(most => sql.Count(most), remedy, cancel);
        }

        IAsyncEnumerable<object?[]> rows =
            query.Kind == QuestionKind.Compare
                ? PairAsync(
                    reading.StreamAsync(sql.Sorted, row => (BucketOf(row, query), row.GetDouble(2)), cancel),
                    query.Operation,
                    sensors.Count
                )
                : reading.StreamAsync(sql.Sorted, row => Decode(row, query, sensors), cancel);

        // A window in the wrong place is the usual cause of an empty answer. For Q2 it is good news, unless the sensors
        // are dead.
        async Task ExplainNoneAsync()
        {
            var count = new QuerySql(
                query with
                {
                    Kind = QuestionKind.Aggregate,
                    Function = AggregateFunction.Count,
                    Every = TimeSpan.Zero,
                },
                sensors,
                plan
            );
            bool hasValues =
                query.Kind == QuestionKind.OutOfRange
                && (await reading.Session.RowsAsync(count.Sorted, _ => true, cancel)).Count > 0;
            reading.Notes.Add(
                hasValues ? $"Nothing is out of range {query.Window}." : $"There are no values {query.Window}."
            );
        }

        // The gaps are looked up beside the rows, because that is a good part of a small query's time.
        async IAsyncEnumerable<object?[]> WithNotesAsync()
        {
            Task<string?> gaps = reading.NoteOnGapsAsync(sensors, query.Window, cancel);
            await using IAsyncEnumerator<object?[]> row = rows.GetAsyncEnumerator(cancel);
            bool hasRow = await row.MoveNextAsync();
            if (await gaps is { } note)
            {
                reading.Notes.Add(note);
            }

            if (!hasRow)
            {
                await ExplainNoneAsync();
            }

            for (; hasRow; hasRow = await row.MoveNextAsync())
            {
                yield return row.Current;
            }
        }

        return new Answer(Columns[query.Kind], WithNotesAsync()) { Chart = chart };
    }

    private static async Task<List<string>> SensorsOfAsync(Reading reading, Query query, CancellationToken cancel)
    {
        List<string> sensors = await reading.Sensors.FindAsync(query.Patterns, cancel);
        if (query.Kind != QuestionKind.Compare)
        {
            sensors.Sort(StringComparer.Ordinal);
            return sensors;
        }

        // A sensor may be named twice, and is then compared with itself.
        if (sensors.Count == 2 || (sensors.Count == 1 && query.Patterns.Count == 2))
        {
            return sensors;
        }

        throw new RefusedException(
            Refusal.Invalid,
            $"'compare' takes exactly two sensors, and is given {sensors.Count}: {Printable.Some(sensors)}.",
            "Name the first and then the second."
        );
    }

    private static Int128 MostRows(Query query, int sensors) =>
        query.Kind switch
        {
            QuestionKind.Raw => Int128.MaxValue,
            QuestionKind.Aggregate => 1,
            _ => ((query.Window.Length / query.Every.Nanoseconds()) + 2)
                * (query.Kind == QuestionKind.Downsample ? sensors : 1),
        };

    private static object?[] Decode(DbDataReader row, Query query, List<string> sensors) =>
        query.Kind switch
        {
            QuestionKind.Raw => [row.GetValue(0), sensors[row.GetInt32(1)], SampleOf(row), row.GetValue(3)],
            QuestionKind.OutOfRange => [BucketOf(row, query), row.GetValue(1), row.GetValue(2)],
            QuestionKind.Aggregate => [row.GetValue(0)],
            _ => [BucketOf(row, query), sensors[row.GetInt32(1)], row.GetValue(2)],
        };

    private static SampleValue SampleOf(DbDataReader row)
    {
        var kind = (ValueKind)row.GetByte(4);
        return new SampleValue(
            kind,
            row.GetDouble(2),
            row.GetInt16(5),
            kind == ValueKind.Text ? Encoding.UTF8.GetBytes(row.GetString(6)) : null
        );
    }

    // The first bucket of all may start before the earliest time that there is, and is then labelled with that.
    private static long BucketOf(DbDataReader row, Query query) =>
        long.CreateSaturating((Int128)row.GetInt64(0) * query.Every.Nanoseconds());

    /// <summary>The values come by bucket, and the first sensor's before the second's.</summary>
    private static async IAsyncEnumerable<object?[]> PairAsync(
        IAsyncEnumerable<(long Time, double Value)> values,
        Operation operation,
        int sensors
    )
    {
        (long Time, double Value)? previous = null;
        await foreach ((long Time, double Value) second in values)
        {
            if ((sensors == 1 ? second : previous) is { } first && first.Time == second.Time)
            {
                yield return [second.Time, Apply(operation, first.Value, second.Value)];
            }

            previous = second;
        }
    }

    private static double Apply(Operation operation, double first, double second) =>
        operation switch
        {
            Operation.Difference => first - second,
            Operation.Sum => first + second,
            Operation.Product => first * second,
            _ => first / second,
        };
}
