namespace SciTS.Core.Questions;

public static class FunctionNames
{
    /// <summary>As users type them.</summary>
    public static IReadOnlyDictionary<string, AggregateFunction> All { get; } =
        Enum.GetValues<AggregateFunction>()
            .Select(function => ($"{function}".ToLowerInvariant(), function))
            .Append(("mean", AggregateFunction.Avg))
            .ToDictionary();
}
