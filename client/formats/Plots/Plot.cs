using System.Globalization;
using System.Text;
using OxyPlot;
using OxyPlot.Annotations;
using OxyPlot.Axes;
using OxyPlot.Legends;
using OxyPlot.Series;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Client.Formats.Plots;

/// <summary>Draws the answer to any of the five questions.</summary>
internal static class Plot
{
    private const int Width = 1280;
    private const int Height = 720;
    private const int MaxPointsWithMarkers = 100;

    // Beyond it, the length of an axis would overflow.
    private const double LargestDrawn = 1e300;

    // Okabe and Ito's colours, which people with any colour vision tell apart, and then others. The legend ends where
    // they repeat.
    private static readonly string[] Colours =
    [
        "#0072B2",
        "#D55E00",
        "#009E73",
        "#CC79A7",
        "#E69F00",
        "#56B4E9",
        "#000000",
        "#882255",
        "#999933",
        "#7B3FE4",
        "#999999",
        "#7F4F1D",
        "#00CFC1",
        "#FF2D87",
        "#1B5E20",
        "#8BD646",
    ];

    public static Task WritePngAsync(Answer answer, Stream output, CancellationToken cancel) =>
        WriteAsync(answer, AsPng, output, cancel);

    public static Task WriteSvgAsync(Answer answer, Stream output, CancellationToken cancel) =>
        WriteAsync(answer, AsSvg, output, cancel);

    private static async Task WriteAsync(
        Answer answer,
        Func<IPlotModel, byte[]> draw,
        Stream output,
        CancellationToken cancel
    )
    {
        PlotModel model = await ModelAsync(answer);

        // It gets a thread of its own, because many noisy lines take seconds, and writes need the pool's threads.
        byte[] image = await Task.Factory.StartNew(
            () => draw(model),
            cancel,
            TaskCreationOptions.LongRunning,
            TaskScheduler.Default
        );
        await output.WriteAsync(image, cancel);
    }

    private static byte[] AsPng(IPlotModel model)
    {
        var raster = new Raster(Width, Height);
        model.Update(updateData: true);
        model.Render(raster, new OxyRect(0, 0, Width, Height));
        return Png.Encode(raster.Pixels, Width);
    }

    private static byte[] AsSvg(IPlotModel model) =>
        Encoding.UTF8.GetBytes(
            SvgExporter.ExportToString(model, Width, Height, isDocument: true, textMeasurer: new Raster(0, 0))
        );

    private static async Task<PlotModel> ModelAsync(Answer answer)
    {
        PlotLabels chart = answer.Plot!;
        (SortedDictionary<string, Trace> traces, long leftOut) = await ThinAsync(answer);
        IEnumerable<long?> times = traces.Values.SelectMany(trace => trace.Points).Select(point => (long?)point.Time);
        var scale = new TimeScale(chart, times.Min(), times.Max());
        var model = new PlotModel
        {
            Title = Printable.Shorten(chart.Title, 110),
            Subtitle = SubtitleOf(traces.Count, leftOut),
            Culture = CultureInfo.InvariantCulture,
            Background = OxyColors.White,
            DefaultFont = "DejaVu Sans, Verdana, sans-serif",
            DefaultFontSize = 14,
            TitleFontWeight = FontWeights.Normal,
            Padding = new OxyThickness(12, 12, 48, 12),
            Axes = { scale.Axis, ValueAxis(chart, traces.Values) },
            Legends =
            {
                new Legend
                {
                    LegendPlacement = LegendPlacement.Outside,
                    LegendPosition = LegendPosition.BottomLeft,
                    LegendOrientation = LegendOrientation.Horizontal,
                    LegendTitle =
                        traces.Count > Colours.Length ? $"The first {Colours.Length} of {traces.Count}" : null,
                },
            },
        };
        foreach (Axis axis in model.Axes)
        {
            axis.MajorGridlineStyle = LineStyle.Solid;
            axis.MajorGridlineColor = OxyColor.Parse("#E4E4E4");
            axis.MinorTickSize = 0;
        }

        foreach ((int index, (string name, Trace trace)) in traces.Index())
        {
            string title = Printable.Shorten(name, 60);
            if (chart.Units.TryGetValue(name, out string? unit))
            {
                title += $" [{Printable.Shorten(unit, 20)}]";
            }

            OxyColor colour = OxyColor.Parse(Colours[index % Colours.Length]);
            string? legend = index < Colours.Length ? title : null;
            if (trace.IsStepped)
            {
                AddSteps(model, legend, colour, trace, scale);
                continue;
            }

            List<DataPoint> points =
            [
                .. trace.Points.Select(point => new DataPoint(scale.PositionOf(point.Time), point.Value)),
            ];
            AddLine(model, legend, colour, points, joined: (chart.Min ?? chart.Max) is null);
        }

        foreach (double limit in new[] { chart.Min, chart.Max }.OfType<double>())
        {
            model.Annotations.Add(
                new LineAnnotation
                {
                    Type = LineAnnotationType.Horizontal,
                    Y = limit,
                    Color = OxyColors.Gray,
                    Text = $"limit {CellText.Of(limit)}",
                }
            );
        }

        return model;
    }

    private static string? SubtitleOf(int traces, long leftOut)
    {
        if (leftOut > 0)
        {
            return $"Not drawn, because they are not Good, finite numbers: {leftOut}";
        }

        return traces == 0 ? "No rows" : null;
    }

    /// <summary>Makes a trace for each line, from rows with the columns of <see cref="AnswerColumns.Plot"/>.</summary>
    private static async Task<(SortedDictionary<string, Trace> Traces, long LeftOut)> ThinAsync(Answer answer)
    {
        SortedDictionary<string, Trace> traces = new(StringComparer.Ordinal);
        long leftOut = 0;
        await foreach (object?[] row in answer.Rows)
        {
            if (row is not [long time, var end, string line, double value and >= -LargestDrawn and <= LargestDrawn])
            {
                leftOut++;
                continue;
            }

            if (!traces.TryGetValue(line, out Trace? trace))
            {
                trace = new Trace();
                traces.Add(line, trace);
            }

            if (end is long stepEnd)
            {
                trace.AddStep(time, stepEnd, value);
            }
            else
            {
                trace.Add(time, value);
            }
        }

        return (traces, leftOut);
    }

    private static LinearAxis ValueAxis(PlotLabels chart, IEnumerable<Trace> traces)
    {
        List<double> shown =
        [
            .. traces
                .SelectMany(trace => trace.Points)
                .Select(point => (double?)point.Value)
                .Concat([chart.Min, chart.Max])
                .OfType<double>(),
        ];
        double low = Math.Max(shown.DefaultIfEmpty().Min(), -LargestDrawn);
        double high = Math.Min(shown.DefaultIfEmpty().Max(), LargestDrawn);

        double margin = MarginAround(low, high);
        var axis = new LinearAxis
        {
            Position = AxisPosition.Left,
            Title = chart.Unit.Length > 0 ? Printable.Shorten(chart.Unit, 60) : "value",
            AxisTitleDistance = 12,
            Minimum = low - margin,
            Maximum = high + margin,
        };
        axis.LabelFormatter = tick => FormatTick(tick, axis.ActualMajorStep);
        return axis;
    }

    // Ticks need room between them, also for a constant and for a tiny spread on a large offset.
    private static double MarginAround(double low, double high)
    {
        const double Smallest = 1 / LargestDrawn;
        double size = Math.Max(Math.Abs(low), Math.Abs(high));
        if (high > low)
        {
            return Math.Max((high - low) * 0.05, Math.Max(size * 1e-13, Smallest));
        }

        return size > Smallest ? size * 0.1 : 1;
    }

    private static string FormatTick(double tick, double step)
    {
        // Adding zero turns a negative zero into a positive one.
        double rounded = (Math.Round(tick / step) * step) + 0;
        return rounded.ToString("G15", CultureInfo.InvariantCulture);
    }

    private static LineSeries NewLine(string? title, OxyColor colour) =>
        new()
        {
            Title = title,
            Color = colour,
            StrokeThickness = 1.5,
            MinimumSegmentLength = 0,
            EdgeRenderingMode = EdgeRenderingMode.PreferGeometricAccuracy,
        };

    private static void AddSteps(PlotModel model, string? title, OxyColor colour, Trace trace, TimeScale scale)
    {
        LineSeries line = NewLine(title, colour);
        foreach (Trace.Point point in trace.Points)
        {
            if (point.StartsLine)
            {
                line.Points.Add(DataPoint.Undefined);
            }

            line.Points.Add(new DataPoint(scale.PositionOf(point.Time), point.Value));
        }

        model.Series.Add(line);
    }

    private static void AddLine(PlotModel model, string? title, OxyColor colour, List<DataPoint> points, bool joined)
    {
        // A line across an outage would show values that nobody measured.
        List<double> steps = [.. points.Zip(points.Skip(1), (left, right) => right.X - left.X).Order()];
        double longestStep =
            steps.Count == 0 ? 0 : Math.Max(10 * steps[steps.Count / 2], (points[^1].X - points[0].X) / 100);
        bool Joins(int at) => joined && at > 0 && at < points.Count && points[at].X - points[at - 1].X <= longestStep;

        LineSeries line = NewLine(joined ? title : null, colour);
        var dots = new ScatterSeries
        {
            Title = joined ? null : title,
            MarkerFill = colour,
            MarkerType = MarkerType.Circle,
            MarkerSize = joined ? 2.5 : 4,
        };
        foreach ((int at, DataPoint point) in points.Index())
        {
            if (!Joins(at))
            {
                line.Points.Add(DataPoint.Undefined);
            }

            line.Points.Add(point);
            if (points.Count <= MaxPointsWithMarkers || !(Joins(at) || Joins(at + 1)))
            {
                dots.Points.Add(new ScatterPoint(point.X, point.Y));
            }
        }

        model.Series.Add(line);
        model.Series.Add(dots);
    }
}
