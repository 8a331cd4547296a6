namespace SciTS.Core.Questions;

/// <summary>A row of any answer. A column that the question does not have is zero.</summary>
/// <param name="Value">The value; for Q2, the bucket's minimum.</param>
/// <param name="Max">For Q2, the bucket's maximum.</param>
public readonly record struct AnswerRow(long Time, ulong Sensor, double Value, double Max = 0)
{
    /// <summary>The order of an answer.</summary>
    public static int ByTimeThenSensor(AnswerRow left, AnswerRow right)
    {
        if (left.Time != right.Time)
        {
            return left.Time.CompareTo(right.Time);
        }

        return left.Sensor.CompareTo(right.Sensor);
    }
}
