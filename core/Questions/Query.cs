using SciTS.Core.Settings;

namespace SciTS.Core.Questions;

/// <summary>What Q5 makes of its two sensors' values.</summary>
public enum CompareOperation
{
    Difference,
    Sum,
    Product,
    Ratio,
}

/// <summary>
/// One of the five questions as a user asks it. It is checked and has its defaults, but its sensors have not been
/// looked up yet.
/// </summary>
public sealed record Query(QuestionKind Kind, IReadOnlyList<string> Patterns, Window Window)
{
    private const int MaxDefaultBuckets = 500;

    private static readonly TimeSpan DefaultLength = TimeSpan.FromHours(1);

    private static readonly Dictionary<QuestionKind, string[]> OptionsOf = new()
    {
        [QuestionKind.Raw] = [],
        [QuestionKind.OutOfRange] = ["every", "min", "max"],
        [QuestionKind.Aggregate] = ["fn"],
        [QuestionKind.Downsample] = ["every", "fn"],
        [QuestionKind.Compare] = ["every", "fn", "op"],
    };

    private static readonly string[] AllOptions = [.. OptionsOf.Values.SelectMany(options => options).Distinct()];

    private static readonly TimeSpan[] RoundWidths =
    [
        TimeSpan.FromSeconds(1),
        TimeSpan.FromSeconds(10),
        TimeSpan.FromMinutes(1),
        TimeSpan.FromMinutes(5),
        TimeSpan.FromMinutes(15),
        TimeSpan.FromHours(1),
        TimeSpan.FromHours(6),
        TimeSpan.FromDays(1),
        TimeSpan.FromDays(7),
        TimeSpan.FromDays(30),
        TimeSpan.FromDays(365),
    ];

    /// <summary>The questions by their names, and by the aliases q1 to q5.</summary>
    public static IReadOnlyDictionary<string, QuestionKind> Kinds { get; } =
        new Dictionary<string, QuestionKind>([
            .. QuestionNames.All.Select(named => KeyValuePair.Create(named.Value, named.Key)),
            .. QuestionNames.All.Keys.Select(kind => KeyValuePair.Create($"q{(int)kind}", kind)),
        ]);

    public static IReadOnlyDictionary<string, CompareOperation> Operations { get; } =
        Enum.GetValues<CompareOperation>().ToDictionary(operation => $"{operation}".ToLowerInvariant());

    /// <summary>The width of a bucket. It is zero for Q1 and Q3, which have no buckets.</summary>
    public TimeSpan Every { get; init; }

    public AggregateFunction Function { get; init; }

    public CompareOperation Operation { get; init; }

    public double? Min { get; init; }

    public double? Max { get; init; }

    /// <param name="notes">Gets a sentence for a default that changes what the answer means.</param>
    public static Query Read(string name, QueryParameters parameters, ICollection<string> notes)
    {
        QuestionKind kind = Setting.Typed("question", name).Choice(Kinds);
        parameters.RefuseAllBut(["sensor", "from", "to", .. AllOptions]);
        RefuseOptionsOfOtherQuestions(kind, parameters);

        Window window = Window.Read(parameters, DefaultLength);
        TimeSpan every = TimeSpan.Zero;
        if (OptionsOf[kind].Contains("every"))
        {
            every = parameters.One("every")?.Duration() ?? ChooseBucketWidth(window, notes);
        }

        var query = new Query(kind, parameters.All("sensor"), window)
        {
            Every = every,
            Function = parameters.One("fn")?.Choice(FunctionNames.All) ?? AggregateFunction.Avg,
            Operation = parameters.One("op")?.Choice(Operations) ?? CompareOperation.Difference,
            Min = parameters.One("min")?.Number(),
            Max = parameters.One("max")?.Number(),
        };
        if (query.Patterns.Count == 0)
        {
            throw new InputException(
                "No sensor is named.",
                $"Give {parameters.Quote("sensor")} a name or a glob. 'scits sensors' lists them."
            );
        }

        parameters.RefuseMinAboveMax(query.Min, query.Max);
        return query;
    }

    private static void RefuseOptionsOfOtherQuestions(QuestionKind kind, QueryParameters parameters)
    {
        if (AllOptions.Except(OptionsOf[kind]).FirstOrDefault(parameters.Has) is not { } option)
        {
            return;
        }

        IEnumerable<string> questionsWithIt = OptionsOf
            .Where(question => question.Value.Contains(option))
            .Select(question => QuestionNames.All[question.Key]);
        throw new InputException(
            $"{parameters.Quote(option)} has no meaning for '{QuestionNames.All[kind]}'.",
            $"Leave it out, or ask a question that takes it: {string.Join(", ", questionsWithIt)}."
        );
    }

    private static TimeSpan ChooseBucketWidth(Window window, ICollection<string> notes)
    {
        long minSeconds = (long)(window.Length / MaxDefaultBuckets / Timestamps.NanosecondsPerSecond);
        TimeSpan width = RoundWidths.FirstOrDefault(round => round.TotalSeconds >= minSeconds, RoundWidths[^1]);
        notes.Add($"Buckets are {Durations.Format(width)} wide, because 'every' is not given.");
        return width;
    }
}
