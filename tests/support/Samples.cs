using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.TestSupport;

public static class Samples
{
    public static long At(string time)
    {
        if (!Timestamps.TryParse(time, out long parsed))
        {
            throw new FormatException(time);
        }

        return parsed;
    }

    public static List<AnswerRow> Rows(this SampleBatch batch) =>
        [
            .. Enumerable
                .Range(0, batch.Count)
                .Select(i => new AnswerRow(batch.Times[i], batch.Sensors[i], batch.Values[i])),
        ];

    internal static List<AnswerRow> AllRows(this Dataset data)
    {
        var batch = new SampleBatch((int)data.Rows);
        data.Fill(batch, 0, (int)data.Rows);
        return batch.Rows();
    }

    public static SampleBatch ToBatch(this IReadOnlyList<AnswerRow> rows)
    {
        var batch = new SampleBatch(rows.Count);
        batch.Resize(rows.Count);
        for (int i = 0; i < rows.Count; i++)
        {
            batch.Times[i] = rows[i].Time;
            batch.Sensors[i] = rows[i].Sensor;
            batch.Values[i] = rows[i].Value;
        }

        return batch;
    }
}
