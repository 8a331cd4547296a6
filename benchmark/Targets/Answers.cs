using SciTS.Benchmark.Data;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Targets;

/// <summary>Helpers with which adapters turn a database's rows into answers.</summary>
internal static class Answers
{
    /// <summary>Hands on each value of a stored row as a sample of its own series.</summary>
    /// <param name="valueAt">Reads a value column of the row.</param>
    public static void Spread<TRow>(
        long time,
        ulong sensor,
        int values,
        TRow row,
        Func<TRow, int, double> valueAt,
        RowHandler onSample
    )
    {
        for (int column = 0; column < values; column++)
        {
            onSample(time, Dataset.SeriesOf(sensor, column, values), valueAt(row, column));
        }
    }

    /// <summary>
    /// Sorts and limits an answer, for a database that cannot. Other databases do this on the server, so it is timed
    /// too.
    /// </summary>
    public static List<AnswerRow> InOrder(this List<AnswerRow> answer, Question question)
    {
        answer.Sort(AnswerRow.ByTimeThenSensor);
        if (question.Limit * question.Values is { } maxRows && maxRows < answer.Count)
        {
            return answer[..maxRows];
        }

        return answer;
    }
}
