using System.Data.Common;
using System.Runtime.CompilerServices;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>Runs one of the five questions, and turns its rows into the answer's columns.</summary>
/// <param name="sensors">In the order of the answer. A row gives its sensor as an index into these.</param>
internal sealed class QuestionReader(ReadSession session, Query query, List<string> sensors)
{
    private readonly TierChoice tiers = new(query, sensors.Count, session.Store.Retention);

    private QuestionSql Question => new(SqlText.Chosen, query.Every.Nanoseconds(), tiers.Plan);

    private string Result => Aggregates.NameOf(query.Function);

    private string SensorIndex =>
        $"toInt32(transform(sensor_id, {SqlText.Chosen}, range({sensors.Count}), 0)) AS sensor_index";

    public async Task<Answer> AnswerAsync(CancellationToken cancel)
    {
        foreach (string warning in tiers.RetentionWarnings())
        {
            session.Notes.Add(warning);
        }

        long maxRows = session.Store.MaxResultRows;
        if (MaxPossibleRows() > maxRows)
        {
            string count = SqlText.WithChosen(sensors, $"SELECT count() FROM (SELECT 1 {From()} LIMIT {maxRows + 1})");
            string coarser = query.Kind == QuestionKind.Raw ? "'downsample'" : "wider buckets";
            await session.RefuseTooManyRowsAsync(
                count,
                $"Ask for a shorter window, fewer sensors or {coarser}.",
                cancel
            );
        }

        return new Answer(AnswerColumns.Of(query.Kind), ReadRowsAsync(cancel));
    }

    private async IAsyncEnumerable<object?[]> ReadRowsAsync([EnumeratorCancellation] CancellationToken cancel)
    {
        // The gaps are looked up while the rows are, because that takes a good part of a small query's time.
        Task<string?> gapNote = new GapReader(session).NoteOnGapsAsync(sensors, query.Window, cancel);
        IAsyncEnumerable<object?[]> stream = session.StreamAsync(SqlText.WithChosen(sensors, Select()), Decode, cancel);
        await using IAsyncEnumerator<object?[]> rows = stream.GetAsyncEnumerator(cancel);
        bool hasRow = await rows.MoveNextAsync();
        if (await gapNote is { } note)
        {
            session.Notes.Add(note);
        }

        if (!hasRow)
        {
            session.Notes.Add(await ExplainEmptyAnswerAsync(cancel));
        }

        while (hasRow)
        {
            yield return rows.Current;
            hasRow = await rows.MoveNextAsync();
        }
    }

    // The usual cause is a window in the wrong place. For Q2, no rows are good news, unless the sensors are dead.
    private async Task<string> ExplainEmptyAnswerAsync(CancellationToken cancel)
    {
        if (query.Kind == QuestionKind.OutOfRange)
        {
            string count = new QuestionSql(SqlText.Chosen, every: 0, tiers.Plan).Aggregate(AggregateFunction.Count);
            List<bool> counts = await session.ClickHouse.RowsAsync(
                SqlText.WithChosen(sensors, count),
                _ => true,
                cancel
            );
            if (counts.Count > 0)
            {
                return $"Nothing is out of range {query.Window}.";
            }
        }

        return $"There are no values {query.Window}.";
    }

    private string Select()
    {
        string rest = $"{ReadSession.RowTerminator} {From()}";
        return query.Kind switch
        {
            QuestionKind.Raw =>
                $"SELECT toUnixTimestamp64Nano(time), {SensorIndex}, value, status, toUInt8(kind), remainder, text, "
                    + $"{rest} ORDER BY time, sensor_index, ordinal",
            QuestionKind.OutOfRange => $"SELECT bucket, min, max, {rest} ORDER BY bucket",
            QuestionKind.Aggregate => $"SELECT {Result}, {rest}",
            QuestionKind.Downsample => $"SELECT bucket, {SensorIndex}, {Result}, {rest} ORDER BY bucket, sensor_index",
            _ => $"SELECT bucket, {Result}, {rest} ORDER BY bucket",
        };
    }

    private string From()
    {
        // The standard deviation of a single sample is NULL, and gives no row.
        string hasResult = $"WHERE {Result} IS NOT NULL";
        return query.Kind switch
        {
            QuestionKind.Raw => $"FROM ({Question.Raw()})",
            QuestionKind.OutOfRange =>
                $"FROM ({Question.OutOfRange(SqlText.Exactly(query.Min), SqlText.Exactly(query.Max))})",
            QuestionKind.Aggregate => $"FROM ({Question.Aggregate(query.Function)}) {hasResult}",
            QuestionKind.Downsample => $"FROM ({Question.Downsample(query.Function)}) {hasResult}",
            _ => $"FROM ({Question.Compare(query.Operation, query.Function)}) {hasResult}",
        };
    }

    private Int128 MaxPossibleRows() =>
        query.Kind switch
        {
            QuestionKind.Raw => Int128.MaxValue,
            QuestionKind.Aggregate => 1,
            QuestionKind.Downsample => MaxBuckets() * sensors.Count,
            _ => MaxBuckets(),
        };

    private Int128 MaxBuckets() => (query.Window.Length / query.Every.Nanoseconds()) + 2;

    private object?[] Decode(DbDataReader row) =>
        query.Kind switch
        {
            QuestionKind.Raw => [row.GetValue(0), sensors[row.GetInt32(1)], SampleOf(row), row.GetValue(3)],
            QuestionKind.OutOfRange => [BucketStartOf(row), row.GetValue(1), row.GetValue(2)],
            QuestionKind.Aggregate => [row.GetValue(0)],
            QuestionKind.Downsample => [BucketStartOf(row), sensors[row.GetInt32(1)], row.GetValue(2)],
            _ => [BucketStartOf(row), row.GetValue(1)],
        };

    private static SampleValue SampleOf(DbDataReader row)
    {
        var kind = (ValueKind)row.GetByte(4);
        if (kind == ValueKind.Text)
        {
            return SampleValue.Of(row.GetString(6));
        }

        return new SampleValue(kind, row.GetDouble(2), row.GetInt16(5));
    }

    // The very first bucket may start before the earliest time that there is, and is then labelled with that.
    private long BucketStartOf(DbDataReader row) =>
        long.CreateSaturating((Int128)row.GetInt64(0) * query.Every.Nanoseconds());
}
