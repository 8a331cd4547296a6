using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Settings;

namespace SciTS.Ingest.Queries;

/// <summary>What Q5 makes of its two sensors' values.</summary>
internal enum Operation
{
    Difference,
    Sum,
    Product,
    Ratio,
}

/// <summary>
/// One of the five questions as a user asks it: checked and with its defaults, but with the sensors not yet looked up.
/// </summary>
internal sealed record Query(QuestionKind Kind, IReadOnlyList<string> Patterns, Window Window)
{
    private const int MostChosenBuckets = 500;

    private static readonly TimeSpan UsualLength = TimeSpan.FromHours(1);

    private static readonly Dictionary<QuestionKind, string[]> OptionsOf = new()
    {
        [QuestionKind.Raw] = [],
        [QuestionKind.OutOfRange] = ["every", "min", "max"],
        [QuestionKind.Aggregate] = ["fn"],
        [QuestionKind.Downsample] = ["every", "fn"],
        [QuestionKind.Compare] = ["every", "fn", "op"],
    };

    private static readonly string[] Options = [.. OptionsOf.Values.SelectMany(options => options).Distinct()];

    private static readonly Dictionary<string, QuestionKind> Names = new([
        .. QuestionNames.All.Select(named => KeyValuePair.Create(named.Value, named.Key)),
        .. QuestionNames.All.Keys.Select(kind => KeyValuePair.Create($"q{(int)kind}", kind)),
    ]);

    private static readonly Dictionary<string, Operation> Operations = Enum.GetValues<Operation>()
        .ToDictionary(one => $"{one}".ToLowerInvariant());

    private static readonly int[] RoundSeconds =
    [
        1,
        10,
        60,
        300,
        900,
        3600,
        6 * 3600,
        86_400,
        7 * 86_400,
        30 * 86_400,
        365 * 86_400,
    ];

    /// <summary>The width of a bucket. Zero for Q1 and Q3, which have none.</summary>
    public TimeSpan Every { get; init; }

    public AggregateFunction Function { get; init; }

    public Operation Operation { get; init; }

    public double? Min { get; init; }

    public double? Max { get; init; }

    /// <param name="notes">Is told of a default that changes what the answer means.</param>
    public static Query Read(string name, Parameters given, ICollection<string> notes)
    {
        QuestionKind kind = new Setting(File: "", Line: 0, "question", name).Choice(Names);
        string fullName = QuestionNames.All[kind];
        string[] takes = OptionsOf[kind];
        given.RefuseAllBut(["sensor", "from", "to", .. Options]);
        if (Options.Except(takes).FirstOrDefault(option => given.All(option).Count > 0) is { } senseless)
        {
            IEnumerable<string> others = OptionsOf
                .Where(one => one.Value.Contains(senseless))
                .Select(one => QuestionNames.All[one.Key]);
            throw new InputException(
                $"{given.Spell(senseless)} has no meaning for '{fullName}'.",
                $"Leave it out, or ask a question that takes it: {string.Join(", ", others)}."
            );
        }

        Window window = Window.Read(given, to => HourBefore(to ?? Timestamps.Now));
        var query = new Query(kind, given.All("sensor"), window)
        {
            Every = takes.Contains("every")
                ? given.One("every")?.Duration() ?? ChooseWidth(window, notes)
                : TimeSpan.Zero,
            Function = given.One("fn")?.Choice(FunctionNames.All) ?? default,
            Operation = given.One("op")?.Choice(Operations) ?? default,
            Min = given.One("min")?.Number(),
            Max = given.One("max")?.Number(),
        };
        if (query.Patterns.Count == 0)
        {
            throw new InputException(
                "No sensor is named.",
                $"Give {given.Spell("sensor")} a name or a glob. 'scits sensors' lists them."
            );
        }

        if (query.Min > query.Max)
        {
            throw new InputException(
                $"{given.Spell("min")} is above {given.Spell("max")}.",
                "Swap them: they are the ends of the normal range."
            );
        }

        return query;
    }

    private static Window HourBefore(long end) =>
        new(long.CreateSaturating((Int128)end - UsualLength.Nanoseconds()), end);

    private static TimeSpan ChooseWidth(Window window, ICollection<string> notes)
    {
        Int128 narrowest = window.Length / MostChosenBuckets / Timestamps.NanosecondsPerSecond;
        TimeSpan width = TimeSpan.FromSeconds(
            RoundSeconds.FirstOrDefault(seconds => seconds >= narrowest, RoundSeconds[^1])
        );
        notes.Add($"Buckets are {Durations.Format(width)} wide, because 'every' is not given.");
        return width;
    }
}
