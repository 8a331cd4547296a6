namespace SciTS.Core.Questions;

public static class QuestionNames
{
    public static IReadOnlyDictionary<QuestionKind, string> All { get; } =
        new Dictionary<QuestionKind, string>
        {
            [QuestionKind.Raw] = "raw",
            [QuestionKind.OutOfRange] = "out-of-range",
            [QuestionKind.Aggregate] = "aggregate",
            [QuestionKind.Downsample] = "downsample",
            [QuestionKind.Compare] = "compare",
        };
}
