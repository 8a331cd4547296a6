using System.Globalization;

namespace SciTS.Core.Charts;

/// <summary>Maps values to a share of an axis' length, from 0 to 1, and chooses round ticks.</summary>
public sealed record Axis(Func<double, double> ShareOf, IReadOnlyList<(double Value, string Label)> Ticks)
{
    /// <summary>Makes an axis from zero to a round number at or above the values.</summary>
    public static Axis Linear(IEnumerable<double> values)
    {
        double highest = values.DefaultIfEmpty().Max();
        if (highest is not > 0)
        {
            highest = 1;
        }

        double decade = Math.Pow(10, Math.Floor(Math.Log10(highest / 5)));
        int multiple = (highest / decade) switch
        {
            <= 5 => 1,
            <= 10 => 2,
            <= 25 => 5,
            _ => 10,
        };
        double step = decade * multiple;
        int steps = (int)Math.Ceiling((highest / step) - 1e-9);
        return new Axis(
            value => value / (steps * step),
            [.. Enumerable.Range(0, steps + 1).Select(i => Tick(i * step))]
        );
    }

    public static Axis Logarithmic(IReadOnlyCollection<double> values)
    {
        const double Smallest = 1e-4;
        int lowest = (int)Math.Floor(Math.Log10(Math.Max(values.Min(), Smallest)));
        int decades = Math.Max(1, (int)Math.Ceiling(Math.Log10(Math.Max(values.Max(), Smallest))) - lowest);
        return new Axis(
            value => (Math.Log10(Math.Max(value, Smallest)) - lowest) / decades,
            [.. Enumerable.Range(lowest, decades + 1).Select(power => Tick(Math.Pow(10, power)))]
        );
    }

    /// <summary>Gives each value a slot of the same width, in rising order.</summary>
    public static Axis Categories(IEnumerable<double> values)
    {
        List<double> slots = [.. values.Distinct().Order()];
        int labelEvery = (slots.Count + 11) / 12;
        return new Axis(
            value => (slots.IndexOf(value) + 0.5) / slots.Count,
            [.. slots.Where((_, i) => i % labelEvery == 0).Select(Tick)]
        );
    }

    private static (double, string) Tick(double value) =>
        (value, value.ToString("#,0.######", CultureInfo.InvariantCulture));
}
