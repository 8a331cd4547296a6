using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Ingest.Answers;

namespace SciTS.Ingest.Queries;

/// <summary>Says what the plot of a query's answer shows.</summary>
internal static class Charts
{
    public static async Task<Chart> ChartAsync(
        this Reading reading,
        Query query,
        List<string> sensors,
        CancellationToken cancel
    )
    {
        bool lineEach = query.Kind is QuestionKind.Raw or QuestionKind.Downsample;
        if (lineEach && sensors.Count > QueryLimits.PlottedSensors)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"A plot shows at most {QueryLimits.PlottedSensors} sensors, and {sensors.Count} match.",
                "Choose fewer."
            );
        }

        Dictionary<string, string> units = await reading.UnitsAsync(sensors, cancel);
        if (query.Function == AggregateFunction.Count)
        {
            units = sensors.ToDictionary(sensor => sensor, _ => "samples");
        }

        List<string> distinct = [.. sensors.Select(sensor => units.GetValueOrDefault(sensor, "")).Distinct()];
        string shared = distinct is [var only] && query.Operation is Operation.Difference or Operation.Sum ? only : "";
        return new Chart(TitleOf(query, sensors), shared, query.Window.From, query.Window.To)
        {
            Units = lineEach && distinct.Count > 1 ? units : [],
            Min = query.Min,
            Max = query.Max,
        };
    }

    private static string TitleOf(Query query, List<string> sensors)
    {
        string function = query.Function.ToString().ToLowerInvariant();
        string each = $"for each {Durations.Format(query.Every)}";
        string all = sensors is [var one] ? Printable.Quote(one) : $"{sensors.Count} sensors";
        return query.Kind switch
        {
            QuestionKind.Raw => $"Samples of {all}",
            QuestionKind.OutOfRange => $"Out of range: min and max of {all} {each}",
            QuestionKind.Aggregate => $"The {function} of {all}",
            QuestionKind.Downsample => $"The {function} of {all} {each}",
            _ => $"{Printable.Quote(sensors[0])} {"−+×/"[(int)query.Operation]} "
                + $"{Printable.Quote(sensors[^1])}, {function} {each}",
        };
    }
}
