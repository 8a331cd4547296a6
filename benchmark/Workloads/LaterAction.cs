using System.Globalization;
using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

public enum LaterActionKind
{
    Consecutive,
    PopulateDays,
    PopulateHours,
    MixedAggregates,
    MixedLimited,
}

/// <summary>An action that only the later SciTS has.</summary>
/// <param name="Amount">The days, hours or percent that its name has.</param>
public sealed partial record LaterAction(string Text, LaterActionKind Kind, double? Amount = null)
{
    private static readonly string[] Examples =
    [
        "consecutive",
        "populate+1",
        "populateShort+2",
        "mixed-AggQueries",
        "mixed-LimitedQueries",
        "mixed-33%LimitedQueries",
    ];

    /// <summary>Reads any action, of whichever version.</summary>
    public static (WorkloadAction? Common, LaterAction? Later) Read(Setting setting)
    {
        Dictionary<string, WorkloadAction> common = Enum.GetValues<WorkloadAction>()
            .ToDictionary(action => action.ToString().ToLowerInvariant());
        string text = setting.Text();
        Match number = Number().Match(text);
        double? amount = number.Success ? double.Parse(number.Value, CultureInfo.InvariantCulture) : null;
        return Number().Replace(text.ToLowerInvariant(), "#") switch
        {
            var word when common.TryGetValue(word, out WorkloadAction action) => (action, null),
            "consecutive" => (null, new(text, LaterActionKind.Consecutive)),
            "populate+#" when double.IsInteger(amount!.Value) => (
                WorkloadAction.Populate,
                new(text, LaterActionKind.PopulateDays, amount)
            ),
            "populateshort+#" when amount > 0 => (
                WorkloadAction.Populate,
                new(text, LaterActionKind.PopulateHours, amount)
            ),
            "mixed-aggqueries" => (null, new(text, LaterActionKind.MixedAggregates)),
            "mixed-limitedqueries" => (null, new(text, LaterActionKind.MixedLimited)),
            "mixed-#%limitedqueries" when amount > 0 => (null, new(text, LaterActionKind.MixedLimited, amount)),
            _ => throw setting.Error(
                $"cannot be {Printable.Quote(text)}.",
                Spelling.Suggest(text, [.. common.Keys, .. Examples])
            ),
        };
    }

    [GeneratedRegex(@"[0-9]{1,4}(\.[0-9]{1,4})?")]
    private static partial Regex Number();
}
