namespace SciTS.Core.Questions;

/// <summary>The columns of every answer that the store gives.</summary>
public static class AnswerColumns
{
    private static readonly AnswerColumn Time = new("time", ColumnType.Time);
    private static readonly AnswerColumn Sensor = new("sensor", ColumnType.Text);
    private static readonly AnswerColumn Value = new("value", ColumnType.Number);
    private static readonly AnswerColumn Min = new("min", ColumnType.Number);
    private static readonly AnswerColumn Max = new("max", ColumnType.Number);

    public static IReadOnlyList<AnswerColumn> Sensors { get; } =
    [
        new("name", ColumnType.Text),
        new("unit", ColumnType.Text),
        new("description", ColumnType.Text),
        new("tags", ColumnType.Tags),
        Min,
        Max,
        new("period_seconds", ColumnType.Number),
        new("kind", ColumnType.Text),
    ];

    public static IReadOnlyList<AnswerColumn> Gaps { get; } =
    [
        new("source", ColumnType.Text),
        Sensor,
        new("start", ColumnType.Time),
        new("end", ColumnType.Time),
        new("cause", ColumnType.Text),
    ];

    public static IReadOnlyList<AnswerColumn> Of(QuestionKind question) =>
        question switch
        {
            QuestionKind.Raw => [Time, Sensor, new("value", ColumnType.Sample), new("status", ColumnType.Status)],
            QuestionKind.OutOfRange => [Time, Min, Max],
            QuestionKind.Aggregate => [Value],
            QuestionKind.Downsample => [Time, Sensor, Value],
            _ => [Time, Value],
        };
}
