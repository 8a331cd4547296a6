using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>Gives the plot of a query its title and units.</summary>
internal static class PlotLabeller
{
    /// <param name="units">The unit of each sensor that has one.</param>
    public static PlotLabels Label(Query query, List<string> sensors, Dictionary<string, string> units)
    {
        bool hasLineForEachSensor = query.Kind is QuestionKind.Raw or QuestionKind.Downsample;
        if (hasLineForEachSensor && sensors.Count > QueryLimits.PlottedSensors)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"A plot shows at most {QueryLimits.PlottedSensors} sensors, and {sensors.Count} match.",
                "Choose fewer."
            );
        }

        if (query.Function == AggregateFunction.Count)
        {
            units = sensors.ToDictionary(sensor => sensor, _ => "samples");
        }

        List<string> distinctUnits = [.. sensors.Select(sensor => units.GetValueOrDefault(sensor, "")).Distinct()];
        bool keepsUnit = query.Operation is CompareOperation.Difference or CompareOperation.Sum;
        string sharedUnit = distinctUnits.Count == 1 && keepsUnit ? distinctUnits[0] : "";
        return new PlotLabels(TitleOf(query, sensors), sharedUnit, query.Window.From, query.Window.To)
        {
            Units = hasLineForEachSensor && distinctUnits.Count > 1 ? units : [],
            Min = query.Min,
            Max = query.Max,
        };
    }

    private static string TitleOf(Query query, List<string> sensors)
    {
        string function = Aggregates.NameOf(query.Function);
        string buckets = $"for each {Durations.Format(query.Every)}";
        string subject = sensors.Count == 1 ? Printable.Quote(sensors[0]) : $"{sensors.Count} sensors";
        return query.Kind switch
        {
            QuestionKind.Raw => $"Samples of {subject}",
            QuestionKind.OutOfRange => $"Out of range: min and max of {subject} {buckets}",
            QuestionKind.Aggregate => $"The {function} of {subject}",
            QuestionKind.Downsample => $"The {function} of {subject} {buckets}",
            _ => $"{Printable.Quote(sensors[0])} {SignOf(query.Operation)} {Printable.Quote(sensors[^1])}, "
                + $"{function} {buckets}",
        };
    }

    private static char SignOf(CompareOperation operation) =>
        operation switch
        {
            CompareOperation.Difference => '−',
            CompareOperation.Sum => '+',
            CompareOperation.Product => '×',
            _ => '/',
        };
}
