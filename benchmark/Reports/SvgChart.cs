using System.Net;
using System.Text;
using SciTS.Benchmark.Results;

namespace SciTS.Benchmark.Reports;

/// <param name="Style">Chooses the colour and the marker. A target has the same one in every chart.</param>
public sealed record Series<T>(string Name, int Style, IReadOnlyList<(double X, T Y)> Points);

/// <summary>
/// Draws line charts and box plots as inline SVG. The browser sets the text, so the machine needs no fonts.
/// </summary>
public sealed class SvgChart
{
    private const int Height = 300,
        Left = 72,
        Right = 20,
        Top = 12,
        Bottom = 46;
    private const int MostMarkers = 30;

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
            string[] places = [.. series.Points.Select(point => $"{chart.X(point.X):0.#},{chart.Y(point.Y):0.#}")];
            chart.Add(
                $"<polyline fill='none' stroke='{Colour(series.Style)}' stroke-width='2' "
                    + $"points='{string.Join(' ', places)}'/>"
            );
            for (int i = 0; i < places.Length; i += (places.Length + MostMarkers - 1) / MostMarkers)
            {
                chart.Add(
                    $"<path fill='{Colour(series.Style)}' "
                        + $"d='M{places[i]}{Marker(series.Style)}'><title>{Text(series.Name)}: "
                        + $"{Figures.Number(series.Points[i].Y)}</title></path>"
                );
            }
        }

        return chart.Finish();
    }

    /// <summary>A box spans the quartiles around the median, and its whiskers reach the extremes.</summary>
    public static string Boxes(int width, IReadOnlyList<Series<LatencySummary>> all, string xTitle, string yTitle)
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
        double half = pitch * 0.4;
        foreach ((int index, Series<LatencySummary> series) in all.Index())
        {
            foreach ((double place, LatencySummary ms) in series.Points)
            {
                double middle = chart.X(place) + ((index - ((all.Count - 1) / 2.0)) * pitch);
                string Across(double value, double reach) =>
                    $"M{middle - reach:0.#},{chart.Y(value):0.#}h{2 * reach:0.#}";
                chart.Add(
                    $"<g stroke='{Colour(series.Style)}' stroke-width='1.5'><title>{Text(series.Name)}: "
                        + $"median {Figures.Number(ms.Median)} ms</title>"
                );
                chart.Add(
                    $"<path d='M{middle:0.#},{chart.Y(ms.Min):0.#}V{chart.Y(ms.Max):0.#}{Across(ms.Min, half / 2)}{Across(ms.Max, half / 2)}'/>"
                );
                chart.Add(
                    $"<path fill='{Colour(series.Style)}' "
                        + $"d='{Across(ms.P25, half)}V{chart.Y(ms.P75):0.#}h{-2 * half:0.#}z'/>"
                );
                chart.Add($"<path class='median' d='{Across(ms.Median, half)}'/></g>");
            }
        }

        return chart.Finish();
    }

    public static string Legend(IEnumerable<(string Name, int Style)> entries) =>
        "<p class='legend'>"
        + string.Concat(
            entries.Select(entry =>
                $"<span><svg viewBox='0 0 12 12' aria-hidden='true'><path fill='{Colour(entry.Style)}' "
                + $"d='M6,6{Marker(entry.Style)}'/></svg>{Text(entry.Name)}</span>"
            )
        )
        + "</p>";

    /// <summary>Makes a chart a file of its own, with its title, legend and style.</summary>
    public static string Document(
        int width,
        string title,
        IEnumerable<(string Name, int Style)> entries,
        string chart
    ) =>
        $"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {Height + 56}' "
        + "font-family='sans-serif' font-size='12' fill='#1c2430'>"
        + "<style>.grid{stroke:#d9dee6}.axis{stroke:#586373}</style><rect width='100%' height='100%' fill='white'/>"
        + $"<text x='{Left}' y='20' font-weight='bold'>{Text(title)}</text>"
        + string.Concat(
            entries.Select(
                (entry, i) =>
                    $"<path fill='{Colour(entry.Style)}' "
                    + $"d='M{Left + 5 + (i * 100)},38{Marker(entry.Style)}'/><text x='{Left + 15 + (i * 100)}' "
                    + $"y='42'>{Text(entry.Name)}</text>"
            )
        )
        + $"<svg y='50' width='{width}' height='{Height}'>{chart}</svg></svg>\n";

    private static string Colour(int style) => Colours[style % Colours.Length];

    private static string Marker(int style) => Markers[style % Markers.Length];

    private static string Text(string text) => WebUtility.HtmlEncode(text);

    private double X(double value) => Left + (x.ShareOf(value) * (width - Left - Right));

    private double Y(double value) => Height - Bottom - (y.ShareOf(value) * (Height - Top - Bottom));

    private void Add(string markup) => svg.Append(markup);

    private string Finish() => svg.Append("</svg>").ToString();
}
