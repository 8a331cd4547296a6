using System.Runtime.CompilerServices;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>Runs a query's statement, with the refusals and the notes that go before its rows.</summary>
internal sealed class QuestionReader(ReadSession session, QueryScope scope)
{
    private Query Query => scope.Query;

    public async Task<IAsyncEnumerable<object?[]>> ReadAsync(RowQuery rows, CancellationToken cancel)
    {
        RefuseMeanOfBothKinds();
        foreach (string warning in scope.Tiers.RetentionWarnings())
        {
            session.Notes.Add(warning);
        }

        long maxRows = session.Store.MaxResultRows;
        if (rows.MaxRows > maxRows)
        {
            string coarser = Query.Kind == QuestionKind.Raw ? "'downsample'" : "wider buckets";
            string remedy = $"Ask for a shorter window, fewer sensors or {coarser}.";
            await RefuseTooManyStepBucketsAsync(remedy, cancel);
            string count = scope.Statement($"SELECT count() FROM (SELECT 1 {rows.From} LIMIT {maxRows + 1})");
            await session.RefuseTooManyRowsAsync(count, remedy, cancel);
        }

        return StreamAsync(rows, cancel);
    }

    private void RefuseMeanOfBothKinds()
    {
        bool isWeighted = Query.Functions.Any(function =>
            function.Statistic is AggregateFunction.Avg or AggregateFunction.Stddev
        );
        if (Query is { Kind: QuestionKind.Aggregate, IsWide: false } && isWeighted && scope.HasBothKinds)
        {
            throw new RefusedException(
                Refusal.Invalid,
                $"{Printable.Quote(scope.Held.Min(StringComparer.Ordinal)!)} is held and is weighted by time, but "
                    + $"{Printable.Quote(scope.Sensors.Except(scope.Held).First())} is sampled, so they have no common mean.",
                "Set the option 'weight' to time or samples, or the option 'wide' for a value for each sensor."
            );
        }
    }

    // One sample can fill any number of buckets, so they are counted before ClickHouse makes them.
    private async Task RefuseTooManyStepBucketsAsync(string remedy, CancellationToken cancel)
    {
        Timeline? timeline = Query.StepsThroughSampled ? scope.Selection.Stepped : scope.Selection.Held;
        if (timeline is null || scope.Buckets.IsWholeWindow)
        {
            return;
        }

        string firstHours =
            $"SELECT min(toUnixTimestamp64Second(time)) * 1e9 AS first {timeline.RowsOf(Tier.Hour.Table)} GROUP BY sensor_id";
        string buckets =
            $"greatest(0, {timeline.To} - greatest(first, toFloat64({timeline.From}))) / {Query.Every.Nanoseconds()}";
        string total = Query.Kind == QuestionKind.Downsample ? "sum" : "max";
        await session.RefuseTooManyRowsAsync(
            scope.Statement($"SELECT toUInt64(least({total}({buckets}), 1e18)) FROM ({firstHours})"),
            remedy,
            cancel
        );
    }

    private async IAsyncEnumerable<object?[]> StreamAsync(
        RowQuery query,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        // The notes are looked up while the rows are, because that takes a good part of a small query's time.
        Task<string?> gapNote = new GapReader(session).NoteOnGapsAsync(scope.Sensors, Query.Window, cancel);
        Task<List<string>> heldNotes = new UnknownTimes(session, scope).NotesAsync(cancel);
        IAsyncEnumerable<object?[]> stream = session.StreamAsync(scope.Statement(query.Select), query.Decode, cancel);
        await using IAsyncEnumerator<object?[]> rows = stream.GetAsyncEnumerator(cancel);
        bool hasRow = await rows.MoveNextAsync();
        if (await gapNote is { } note)
        {
            session.Notes.Add(note);
        }

        (await heldNotes).ForEach(session.Notes.Add);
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
        if (Query.Kind == QuestionKind.OutOfRange)
        {
            var question = new QuestionSql(scope.Selection with { Buckets = Buckets.WholeWindow });
            string count = question.Aggregate([QueryFunction.Of(AggregateFunction.Count)]);
            List<bool> counts = await session.ClickHouse.RowsAsync(scope.Statement(count), _ => true, cancel);
            if (counts.Count > 0)
            {
                return $"Nothing is out of range {Query.Window}.";
            }
        }

        string note = $"There are no values {Query.Window}.";
        return Query.Kind == QuestionKind.Raw ? $"{note} 'scits query at' gives the last sample before." : note;
    }
}
