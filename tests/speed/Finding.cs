namespace SciTS.Speed;

/// <param name="Target">Empty for a figure that is only reported.</param>
internal sealed record Finding(string What, string Measured, string Target = "", bool Met = true)
{
    public static double Median(IEnumerable<double> values)
    {
        double[] sorted = [.. values.Order()];
        return (sorted[(sorted.Length - 1) / 2] + sorted[sorted.Length / 2]) / 2;
    }
}
