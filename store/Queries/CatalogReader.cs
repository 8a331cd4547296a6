using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Memory;

namespace SciTS.Store.Queries;

/// <summary>Reads the sensors' properties.</summary>
internal sealed class CatalogReader(ReadSession session)
{
    public async Task<Answer> ListAsync(QueryParameters parameters, CancellationToken cancel)
    {
        parameters.RefuseAllBut("sensor");
        Catalog catalog = await session.WholeCatalogAsync(remedy: "", cancel);
        (_, List<string> names) = await new SensorFinder(session).ReadSingleGlobAsync(parameters, cancel);
        return new Answer(AnswerColumns.Sensors, names.Select(name => RowOf(catalog, name)).ToAsyncEnumerable());
    }

    /// <summary>Q2's answer does not say which sensor left its range, so all must have the same limits.</summary>
    public async Task<(double? Min, double? Max)> SharedLimitsAsync(List<string> sensors, CancellationToken cancel)
    {
        Catalog catalog = await session.WholeCatalogAsync("Or give 'min' and 'max'.", cancel);
        List<(double? Min, double? Max)> limits =
        [
            .. sensors.Select(catalog.PropertiesOf).Select(sensor => (sensor.Min, sensor.Max)).Distinct().Take(2),
        ];
        if (limits is not [var (min, max)])
        {
            throw new RefusedException(
                Refusal.Invalid,
                $"No range is given, and the catalog has different limits for {Printable.List(sensors)}.",
                "Give 'min', 'max' or both, or ask for one sensor at a time."
            );
        }

        if (min is null && max is null)
        {
            throw new RefusedException(
                Refusal.Invalid,
                $"No range is given, and the catalog has no limits for {Printable.List(sensors)}.",
                "Give 'min', 'max' or both, or set the limits with 'scits sensors set'."
            );
        }

        session.Note($"The range is the catalog's: min {TextOf(min)}, max {TextOf(max)}.");
        return (min, max);
    }

    public async Task<Dictionary<string, string>> UnitsAsync(List<string> sensors, CancellationToken cancel)
    {
        Catalog catalog = await session.CatalogAsync(cancel);
        return sensors
            .Distinct()
            .Select(name => (Name: name, catalog.PropertiesOf(name).Unit))
            .Where(sensor => sensor.Unit.Length > 0)
            .ToDictionary();
    }

    private static string TextOf(double? limit) => limit is null ? "none" : CellText.Of(limit);

    private static object?[] RowOf(Catalog catalog, string name)
    {
        SensorProperties sensor = catalog.PropertiesOf(name);
        string kind = catalog.IsHeld(name) ? "held" : "sampled";
        return
        [
            name,
            sensor.Unit,
            sensor.Description,
            sensor.TagsOf(name),
            sensor.Min,
            sensor.Max,
            sensor.PeriodSeconds,
            kind,
        ];
    }
}
