using SciTS.Core.Questions;

namespace SciTS.Dashboards;

/// <summary>The lines and bars of source/sql/series.ts.</summary>
internal static class SeriesPlots
{
    public static async Task<Frame> LabelsAsync(Scene scene)
    {
        IEnumerable<string> labels = (await scene.SelectAsync(scene.Question.Series!)).Values.Select(one => one.Label);
        return Table.Options(labels.Distinct().Order(StringComparer.Ordinal).Take(scene.Question.Count("maxLabels")));
    }

    /// <param name="combine">Makes one figure of those of a label's sensors.</param>
    public static async Task<Frame> GaugesAsync(
        Scene scene,
        AggregateFunction function,
        Func<IEnumerable<double>, double> combine
    )
    {
        Dictionary<string, SeriesSensor> sensors = await scene.SelectAsync(scene.Question.Series!);
        List<Bucket> buckets = await scene.Readings.BucketsAsync(
            sensors.Keys,
            WithLeadIn(scene),
            [function],
            Weight.Samples
        );
        return Lines(
            scene,
            buckets
                .GroupBy(bucket => (bucket.TimeMs, sensors[bucket.Sensor].Label), bucket => bucket.Figures[0]!.Value)
                .Select(step => new Point(step.Key.TimeMs, step.Key.Label, combine(step)))
        );
    }

    public static async Task<Frame> RatesAsync(Scene scene)
    {
        Series series = scene.Question.Series!;
        Dictionary<string, SeriesSensor> sensors = await scene.SelectAsync(series);
        List<Growth> growth = await scene.Readings.GrowthAsync(sensors.Keys, WithLeadIn(scene), series.CounterRule);
        return Lines(
            scene,
            growth
                .Where(one => one.Rate is not null)
                .GroupBy(one => (one.TimeMs, sensors[one.Sensor].Label), one => one.Rate!.Value)
                .Select(step => new Point(step.Key.TimeMs, step.Key.Label, step.Sum()))
        );
    }

    public static async Task<Frame> CountsAsync(Scene scene)
    {
        Series series = scene.Question.Series!;
        string? idle = scene.Question.Idle;
        Dictionary<string, SeriesSensor> sensors = await scene.SelectAsync(series);
        var labels = (await scene.Readings.GrowthAsync(sensors.Keys, scene.Steps, series.CounterRule))
            .GroupBy(one => sensors[one.Sensor].Label)
            .Select(steps => (Steps: steps, Overall: steps.Sum(one => one.Increase)))
            .OrderByDescending(label => label.Overall)
            .ThenBy(label => label.Steps.Key, StringComparer.Ordinal)
            .ToList();
        if (idle is not null && labels is [{ Overall: not 0 }, ..])
        {
            labels.RemoveAll(label => label.Overall <= 0);
        }

        string BarOf(int place)
        {
            if (idle is not null && labels[place].Overall == 0)
            {
                return idle;
            }

            return place < scene.Question.Count("maxBars") ? labels[place].Steps.Key : "all others";
        }

        return Table.Lines(
            labels
                .SelectMany(
                    (label, place) => label.Steps.Select(one => (Key: (one.TimeMs, Bar: BarOf(place)), one.Increase))
                )
                .GroupBy(one => one.Key, one => one.Increase)
                .Select(step => new Point(step.Key.TimeMs, step.Key.Bar, step.Sum()))
        );
    }

    private static long SilenceOf(Scene scene) => Math.Max(2 * scene.Steps.Interval, scene.Question.Count("silenceMs"));

    private static TimeRange WithLeadIn(Scene scene)
    {
        TimeRange steps = scene.Steps;
        return steps with
        {
            From = steps.StartOfStep(steps.From) - (SilenceOf(scene) / steps.Interval * steps.Interval),
        };
    }

    // A line breaks where its source was silent. It begins with its last step before the range, unless it breaks there.
    private static Frame Lines(Scene scene, IEnumerable<Point> points)
    {
        TimeRange steps = scene.Steps;
        long first = steps.StartOfStep(steps.From);
        long silence = SilenceOf(scene);
        double factor = scene.Question.Figure("factor");
        List<Point> drawn = [];
        foreach (IGrouping<string, Point> line in points.GroupBy(point => point.Line))
        {
            foreach ((Point point, Point? next) in line.OrderBy(point => point.TimeMs).ToList().WithNext())
            {
                bool breaks = next?.TimeMs - point.TimeMs > silence;
                if (point.TimeMs >= first || (next?.TimeMs > first && !breaks))
                {
                    drawn.Add(point with { Value = point.Value * factor });
                    if (breaks)
                    {
                        drawn.Add(new Point(point.TimeMs + steps.Interval, line.Key, null));
                    }
                }
            }
        }

        return Table.Lines(drawn);
    }
}
