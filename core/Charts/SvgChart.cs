using System.Net;
using System.Text;

namespace SciTS.Core.Charts;

/// <summary>One named line, or one set of boxes, in a chart.</summary>
/// <param name="Style">Chooses the colour and the marker. Any number from 0 will do, because both lists repeat.</param>
public sealed record Series<T>(string Name, int Style, IReadOnlyList<(double X, T Y)> Points);

/// <summary>The five numbers of one box in a box plot.</summary>
public sealed record Box(double Min, double P25, double Median, double P75, double Max);

/// <summary>
/// Draws line charts and box plots as inline SVG. The browser sets the text, so the machine needs no fonts.
/// </summary>
public sealed class SvgChart
{
    private const int Height = 300;
    private const int Left = 72;
    private const int Right = 20;
    private const int Top = 12;
    private const int Bottom = 46;
    private const int MaxMarkers = 30;

    // Okabe and Ito's colours, which colour-blind readers can tell apart.
    private static readonly string[] Colours =
    [
        "#E69F00",
        "#0072B2",
        "#009E73",
        "#CC79A7",
        "#D55E00",
        "#56B4E9",
        "#777777",
    ];
    private static readonly string[] Markers =
    [
        "m-4,0a4,4 0 1,0 8,0a4,4 0 1,0-8,0",
        "m-3.5,-3.5h7v7h-7z",
        "m0,-5l4.5,8h-9z",
        "m0,-5l5,5l-5,5l-5,-5z",
        "m0,5l4.5,-8h-9z",
    ];

    private readonly StringBuilder svg = new();
    private readonly int width;
    private readonly Axis x;
    private readonly Axis y;

    private SvgChart(int width, Axis x, string xTitle, Axis y, string yTitle)
    {
        this.width = width;
        this.x = x;
        this.y = y;
        Add(
            $"<svg class='chart' viewBox='0 0 {width} {Height}' role='img' aria-label='{Text(yTitle)} by "
                + $"{Text(xTitle)}'>"
        );
        foreach ((double value, string label) in y.Ticks)
        {
            Add(
                $"<path class='grid' d='M{Left},{Y(value):0.#}H{width - Right}'/><text x='{Left - 8}' "
                    + $"y='{Y(value) + 4:0.#}' text-anchor='end'>{label}</text>"
            );
        }

        foreach ((double value, string label) in x.Ticks)
        {
            Add(
                $"<path class='axis' d='M{X(value):0.#},{Height - Bottom}v5'/><text x='{X(value):0.#}' "
                    + $"y='{Height - Bottom + 19}' text-anchor='middle'>{label}</text>"
            );
        }

        Add($"<path class='axis' d='M{Left},{Height - Bottom}H{width - Right}'/>");
        Add(
            $"<text class='title' x='{(Left + width - Right) / 2}' y='{Height - 6}' "
                + $"text-anchor='middle'>{Text(xTitle)}</text>"
        );
        Add(
            $"<text class='title' transform='translate(14,{(Top + Height - Bottom) / 2}) rotate(-90)' "
                + $"text-anchor='middle'>{Text(yTitle)}</text>"
        );
    }

    /// <param name="xAxis">Makes the axis from the points' x values.</param>
    public static string Lines(
        int width,
        IReadOnlyList<Series<double>> all,
        Func<IEnumerable<double>, Axis> xAxis,
        string xTitle,
        string yTitle
    )
    {
        var points = all.SelectMany(series => series.Points).ToList();
        var chart = new SvgChart(
            width,
            xAxis(points.Select(point => point.X)),
            xTitle,
            Axis.Linear(points.Select(point => point.Y)),
            yTitle
        );
        foreach (Series<double> series in all)
        {
            string[] positions = [.. series.Points.Select(point => $"{chart.X(point.X):0.#},{chart.Y(point.Y):0.#}")];
            chart.Add(
                $"<polyline fill='none' stroke='{Colour(series.Style)}' stroke-width='2' "
                    + $"points='{string.Join(' ', positions)}'/>"
            );
            int markerStep = (positions.Length + MaxMarkers - 1) / MaxMarkers;
            for (int i = 0; i < positions.Length; i += markerStep)
            {
                chart.Add($"<path fill='{Colour(series.Style)}' d='M{positions[i]}{Marker(series.Style)}'>");
                chart.Add($"<title>{Text(series.Name)}: {HumanFormat.Number(series.Points[i].Y)}</title></path>");
            }
        }

        return chart.Finish();
    }

    /// <summary>A box spans the quartiles around the median, and its whiskers reach the extremes.</summary>
    public static string Boxes(int width, IReadOnlyList<Series<Box>> all, string xTitle, string yTitle)
    {
        var points = all.SelectMany(series => series.Points).ToList();
        var chart = new SvgChart(
            width,
            Axis.Categories(points.Select(point => point.X)),
            xTitle,
            Axis.Logarithmic([.. points.SelectMany(point => new[] { point.Y.Min, point.Y.Max })]),
            yTitle
        );
        double pitch = Math.Min(
            30,
            0.8 * (width - Left - Right) / points.DistinctBy(point => point.X).Count() / all.Count
        );
        foreach ((int index, Series<Box> series) in all.Index())
        {
            double offset = (index - ((all.Count - 1) / 2.0)) * pitch;
            foreach ((double position, Box box) in series.Points)
            {
                chart.AddBox(series, box, chart.X(position) + offset, halfWidth: pitch * 0.4);
            }
        }

        return chart.Finish();
    }

    public static string Legend(IEnumerable<(string Name, int Style)> entries)
    {
        var html = new StringBuilder("<p class='legend'>");
        foreach ((string name, int style) in entries)
        {
            string marker = $"<path fill='{Colour(style)}' d='M6,6{Marker(style)}'/>";
            html.Append($"<span><svg viewBox='0 0 12 12' aria-hidden='true'>{marker}</svg>{Text(name)}</span>");
        }

        return html.Append("</p>").ToString();
    }

    /// <summary>Wraps a chart in an SVG file of its own, with its title, legend and style.</summary>
    public static string Document(int width, string title, IEnumerable<(string Name, int Style)> entries, string chart)
    {
        var file = new StringBuilder();
        file.Append($"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {Height + 56}' ");
        file.Append("font-family='sans-serif' font-size='12' fill='#1c2430'>");
        file.Append("<style>.grid{stroke:#d9dee6}.axis{stroke:#586373}</style>");
        file.Append("<rect width='100%' height='100%' fill='white'/>");
        file.Append($"<text x='{Left}' y='20' font-weight='bold'>{Text(title)}</text>");
        int left = Left;
        foreach ((string name, int style) in entries)
        {
            file.Append($"<path fill='{Colour(style)}' d='M{left + 5},38{Marker(style)}'/>");
            file.Append($"<text x='{left + 15}' y='42'>{Text(name)}</text>");
            left += 100;
        }

        file.Append($"<svg y='50' width='{width}' height='{Height}'>{chart}</svg></svg>\n");
        return file.ToString();
    }

    private static string Colour(int style) => Colours[style % Colours.Length];

    private static string Marker(int style) => Markers[style % Markers.Length];

    private static string Text(string text) => WebUtility.HtmlEncode(text);

    private double X(double value) => Left + (x.ShareOf(value) * (width - Left - Right));

    private double Y(double value) => Height - Bottom - (y.ShareOf(value) * (Height - Top - Bottom));

    private void Add(string markup) => svg.Append(markup);

    private void AddBox(Series<Box> series, Box box, double middle, double halfWidth)
    {
        string Across(double value, double reach) => $"M{middle - reach:0.#},{Y(value):0.#}h{2 * reach:0.#}";

        string colour = Colour(series.Style);
        string whisker = $"M{middle:0.#},{Y(box.Min):0.#}V{Y(box.Max):0.#}";
        Add($"<g stroke='{colour}' stroke-width='1.5'>");
        Add($"<title>{Text(series.Name)}: median {HumanFormat.Number(box.Median)} ms</title>");
        Add($"<path d='{whisker}{Across(box.Min, halfWidth / 2)}{Across(box.Max, halfWidth / 2)}'/>");
        Add($"<path fill='{colour}' d='{Across(box.P25, halfWidth)}V{Y(box.P75):0.#}h{-2 * halfWidth:0.#}z'/>");
        Add($"<path class='median' d='{Across(box.Median, halfWidth)}'/></g>");
    }

    private string Finish() => svg.Append("</svg>").ToString();
}
