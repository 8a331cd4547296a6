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

/// <summary>An action that only the later version of the published SciTS has.</summary>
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
        if (common.TryGetValue(text.ToLowerInvariant(), out WorkloadAction known))
        {
            return (known, null);
        }

        Match number = Number().Match(text);
        double? amount = number.Success ? double.Parse(number.Value, CultureInfo.InvariantCulture) : null;
        LaterActionKind kind = Number().Replace(text.ToLowerInvariant(), "#") switch
        {
            "consecutive" => LaterActionKind.Consecutive,
            "populate+#" when amount % 1 == 0 => LaterActionKind.PopulateDays,
            "populateshort+#" when amount > 0 => LaterActionKind.PopulateHours,
            "mixed-aggqueries" => LaterActionKind.MixedAggregates,
            "mixed-limitedqueries" => LaterActionKind.MixedLimited,
            "mixed-#%limitedqueries" when amount > 0 => LaterActionKind.MixedLimited,
            _ => throw setting.Error(
                $"cannot be {Printable.Quote(text)}.",
                Spelling.Suggest(text, [.. common.Keys, .. Examples])
            ),
        };
        bool populates = kind is LaterActionKind.PopulateDays or LaterActionKind.PopulateHours;
        return (populates ? WorkloadAction.Populate : null, new LaterAction(text, kind, amount));
    }

    [GeneratedRegex(@"[0-9]{1,4}(\.[0-9]{1,4})?")]
    private static partial Regex Number();
}
