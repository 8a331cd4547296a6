namespace SciTS.Core.Questions;

/// <summary>A function that a query can ask the store for.</summary>
/// <param name="Statistic">Is null for those that only the store has, and the benchmark does not ask.</param>
public sealed record QueryFunction(string Name, AggregateFunction? Statistic = null)
{
    /// <summary>Value times seconds.</summary>
    public static readonly QueryFunction Integral = new("integral");

    /// <summary>How much a counter grew, through its resets.</summary>
    public static readonly QueryFunction Increase = new("increase");

    /// <summary>The increase in a second.</summary>
    public static readonly QueryFunction Rate = new("rate");

    /// <summary>The seconds spent in each value. It has a row for each, and so cannot be asked with others.</summary>
    public static readonly QueryFunction TimeInState = new("time-in-state");

    /// <summary>The time for which a held sensor has a value. Only the SQL views and the dashboards give it.</summary>
    public static readonly QueryFunction KnownSeconds = new("known_seconds");

    public static IReadOnlyList<QueryFunction> Statistics { get; } =
    [.. Enum.GetValues<AggregateFunction>().Select(Of)];

    /// <summary>By the names that users type.</summary>
    public static IReadOnlyDictionary<string, QueryFunction> Named { get; } =
        Statistics
            .Concat([Integral, Increase, Rate, TimeInState])
            .Select(function => (function.Name, function))
            .Append(("mean", Of(AggregateFunction.Avg)))
            .ToDictionary();

    /// <summary>Whether its result has the sensor's unit and is among or between its values.</summary>
    public bool GivesValues =>
        Statistic is not (null or AggregateFunction.Sum or AggregateFunction.Count or AggregateFunction.Stddev);

    public static QueryFunction Of(AggregateFunction statistic) => new($"{statistic}".ToLowerInvariant(), statistic);
}
