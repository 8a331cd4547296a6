using SciTS.Core;
using SciTS.Core.Charts;
using Spectre.Console;

namespace SciTS.Cli;

/// <summary>Progress on standard error, and results on standard output.</summary>
internal sealed class Terminal : IDisplay
{
    // Redrawing takes processor time from the measurement.
    private static readonly TimeSpan Redraw = TimeSpan.FromMilliseconds(250);
    private static readonly TimeSpan LogEvery = TimeSpan.FromSeconds(10);

    // It is slow to make, and most commands show no progress.
    private IAnsiConsole Display =>
        field ??= AnsiConsole.Create(new AnsiConsoleSettings { Out = new AnsiConsoleOutput(Console.Error) });

    public static void Print(TextTable table)
    {
        var drawn = new Table { Border = Console.IsOutputRedirected ? TableBorder.Markdown : TableBorder.None };
        foreach ((int column, string title) in table.Header.Index())
        {
            Justify alignment = column < table.TextColumns ? Justify.Left : Justify.Right;
            drawn.AddColumn(new TableColumn(new Text(title)) { Alignment = alignment });
        }

        foreach (IReadOnlyList<Cell> row in table.Rows)
        {
            drawn.AddRow(row.Select(cell => new Text(cell.Text, StyleOf(cell.Emphasis))));
        }

        IAnsiConsole output = OpenStandardOutput();
        output.Write(drawn);
        output.WriteLine();
    }

    public void Say(string line) => Console.Error.WriteLine($"scits: {line}");

    public Task ShowProgressAsync(string label, long total, Func<Action<long>, Task> work)
    {
        long done = 0;
        async Task FollowAsync(TimeSpan interval, Action show)
        {
            Task working = work(amount => Volatile.Write(ref done, amount));
            while (true)
            {
                await working.WaitAsync(interval).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
                if (working.IsCompleted)
                {
                    await working;
                    return;
                }

                show();
            }
        }

        if (Console.IsErrorRedirected || !Display.Profile.Capabilities.Ansi)
        {
            return FollowAsync(LogEvery, () =>
                Say(total > 0 ? $"{label}: {100.0 * Volatile.Read(ref done) / total:0}%" : $"{label} ...")
            );
        }

        Display.Profile.Capabilities.Interactive = true;
        return Display
            .Progress()
            .AutoClear(true)
            .AutoRefresh(false)
            .Columns(
                new TaskDescriptionColumn(),
                new ProgressBarColumn { Width = 24 },
                new PercentageColumn(),
                new RemainingTimeColumn()
            )
            .StartAsync(context =>
            {
                ProgressTask bar = context
                    .AddTask(Markup.Escape(label), maxValue: Math.Max(total, 1))
                    .IsIndeterminate(total == 0);
                context.Refresh();
                return FollowAsync(Redraw, () =>
                {
                    bar.Value = Volatile.Read(ref done);
                    context.Refresh();
                });
            });
    }

    private static IAnsiConsole OpenStandardOutput()
    {
        var settings = new AnsiConsoleSettings
        {
            Out = new AnsiConsoleOutput(Console.Out),
            Enrichment = new ProfileEnrichment { UseDefaultEnrichers = false },
        };
        if (!Console.IsOutputRedirected)
        {
            return AnsiConsole.Create(settings);
        }

        // A file gets no colours, and no line is too long for it.
        settings.Ansi = AnsiSupport.No;
        IAnsiConsole output = AnsiConsole.Create(settings);
        output.Profile.Width = 1000;
        return output;
    }

    private static Style StyleOf(Emphasis emphasis) =>
        emphasis switch
        {
            Emphasis.Best => new Style(Color.Green, decoration: Decoration.Bold),
            Emphasis.Bad => new Style(Color.Red, decoration: Decoration.Bold),
            _ => Style.Plain,
        };
}
