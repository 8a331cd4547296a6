using System.Globalization;
using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Reports;

/// <summary>Spells figures for people. results.json has them in full.</summary>
public static class Figures
{
    public const string Missing = "-";

    /// <summary>At least three significant digits, and never an exponent.</summary>
    public static string Number(double? value) =>
        value switch
        {
            null => Missing,
            0 => "0",
            { } known => known.ToString(
                $"N{Math.Clamp(2 - (int)Math.Floor(Math.Log10(Math.Abs(known) * 1.0005)), 0, 6)}",
                CultureInfo.InvariantCulture
            ),
        };

    public static string Count(double? value) => value?.ToString("N0", CultureInfo.InvariantCulture) ?? Missing;

    public static string Bytes(double? bytes) =>
        bytes switch
        {
            null => Missing,
            >= 1e12 => $"{Number(bytes / 1e12)} TB",
            >= 1e9 => $"{Number(bytes / 1e9)} GB",
            >= 1e6 => $"{Number(bytes / 1e6)} MB",
            _ => $"{Count(bytes / 1e3)} kB",
        };

    public static string Rate(double? rowsPerSecond) =>
        rowsPerSecond switch
        {
            null => Missing,
            >= 1e5 => $"{Number(rowsPerSecond / 1e6)} M rows/s",
            _ => $"{Count(rowsPerSecond)} rows/s",
        };

    public static string Time(double? seconds) =>
        seconds switch
        {
            null => Missing,
            >= 2 * 86_400 => $"{(int)(seconds / 86_400)} d {(int)(seconds % 86_400 / 3600)} h",
            >= 3600 => $"{(int)(seconds / 3600)} h {(int)(seconds % 3600 / 60)} min",
            >= 60 => $"{(int)(seconds / 60)} min {(int)(seconds % 60)} s",
            _ => $"{Number(seconds)} s",
        };

    public static string List(IReadOnlyList<string> items)
    {
        if (items.Count < 2)
        {
            return string.Concat(items);
        }

        return $"{string.Join(", ", items.SkipLast(1))} and {items[^1]}";
    }

    public static string Check(Measurement measurement) =>
        measurement.Status switch
        {
            MeasurementStatus.Wrong => "WRONG",
            MeasurementStatus.Failed => "FAILED",
            var other => other.ToString().ToLowerInvariant(),
        };

    /// <summary>A load's rate or a query's median, or what became of it instead.</summary>
    public static string Headline(Measurement measurement)
    {
        if (!measurement.HasFigures)
        {
            return Check(measurement);
        }

        if (measurement.Mixed is not null)
        {
            return MixedReport.OutcomeOf(measurement);
        }

        if (measurement.Query is null)
        {
            return Rate(measurement.RowsPerSecond);
        }

        return $"{Number(measurement.LatencyMs?.Median)} ms";
    }

    public static string OneLine(Measurement measurement) =>
        $"{measurement.Target} {measurement.Label}: {Headline(measurement)}"
        + (
            measurement.HasFigures
                ? $", {Check(measurement)}"
                : string.Concat(measurement.Problems.Take(1).Select(problem => $". {problem}"))
        );
}
