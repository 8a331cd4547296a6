using OxyPlot.Axes;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Client.Formats.Plots;

/// <summary>A plot's time axis: dates and clock times, or for a few seconds the time since a stated one.</summary>
internal sealed class TimeScale
{
    private const double Margin = 0.01;
    private const double Day = 86_400;

    private readonly long start;
    private readonly double seconds;

    /// <summary>Shows the chart's window, unless the points would be lost in it.</summary>
    public TimeScale(PlotLabels chart, long? first, long? last)
    {
        const int MaxEmptiness = 20;
        long from = Math.Min(chart.From, first ?? chart.From);
        long to = chart.To;
        if (first < last && SecondsBetween(from, to) > MaxEmptiness * SecondsBetween(first.Value, last.Value))
        {
            from = first.Value;
            to = last.Value;
        }

        start = from;
        seconds = Math.Max(SecondsBetween(from, to), 1e-9);
        Axis = IsShort
            ? new LinearAxis { Title = $"seconds after {Timestamps.Format(from)}" }
            : new DateTimeAxis
            {
                Title = "time (UTC)",
                StringFormat = LabelFormat,
                IntervalLength = 110,
            };
        double margin = (PositionOf(to) - PositionOf(from)) * Margin;
        Axis.Position = AxisPosition.Bottom;
        Axis.Minimum = PositionOf(from) - margin;
        Axis.Maximum = PositionOf(to) + margin;
    }

    public Axis Axis { get; }

    private bool IsShort => seconds < 20;

    private string LabelFormat =>
        seconds switch
        {
            < 1200 => "HH:mm:ss\nyyyy-MM-dd",
            < 12 * Day => "HH:mm\nyyyy-MM-dd",
            _ => "yyyy-MM-dd",
        };

    public double PositionOf(long time)
    {
        if (IsShort)
        {
            return SecondsBetween(start, time);
        }

        return DateTimeAxis.ToDouble(DateTime.UnixEpoch) + (SecondsBetween(0, time) / Day);
    }

    private static double SecondsBetween(long from, long to) =>
        (double)((Int128)to - from) / Timestamps.NanosecondsPerSecond;
}
