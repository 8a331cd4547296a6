using System.CommandLine;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Running;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Local;

namespace SciTS.Cli;

internal static class BenchCommands
{
    private static readonly Argument<string> Workload = new Argument<string>("WORKLOAD")
    {
        Description = $"A built-in workload ({string.Join(", ", WorkloadFiles.BuiltInNames)}), a YAML file or a SciTS v1.0 App.config.",
        DefaultValueFactory = _ => WorkloadFiles.Default,
    }.RefusingOptions();

    private static readonly Argument<WorkloadAction?> Action = new("ACTION")
    {
        Description = "write: only the loads. populate: only the last load, which is kept. read: only the queries, on a kept database.",
        HelpName = "write|read|populate",
        Arity = ArgumentArity.ZeroOrOne,
        CustomParser = result =>
            Arguments.Read<WorkloadAction?>(result, "ACTION", value =>
                value.Choice(Enum.GetValues<WorkloadAction>().ToDictionary(action => action.ToString().ToLowerInvariant()))
            ),
    };

    private static readonly Option<string[]> Targets = new("--target")
    {
        HelpName = "NAME[=URL]",
        Description =
            "clickhouse, influxdb, timescaledb, postgresql (these four are the default), clickhouse-by-sensor or null. Without a URL its server is started for the run. "
            + "The password may come from SCITS_<NAME>_PASSWORD. May be repeated.",
    };

    private static readonly Option<string[]> Glances = new("--glances")
    {
        HelpName = "[NAME=]URL",
        Description = "The Glances that runs on the servers' machine, or on one target's.",
    };
    private static readonly Option<bool> NoGlances = new("--no-glances") { Description = "Record no CPU, memory, disk and network figures." };
    private static readonly Option<bool> DryRunOnly = new("--dry-run") { Description = "Show the rows and the disk that the run needs, and stop." };
    private static readonly Option<bool> Cold = new("--cold")
    {
        Description = "Restart the server and evict its files from the page cache before each query.",
    };
    private static readonly Option<bool> Keep = new("--keep") { Description = "Leave the last load's database for a later 'read'." };
    private static readonly Option<bool> UseAddresses = new("--use-addresses")
    {
        Description = "Connect to the server and the Glances that an App.config names.",
    };
    private static readonly Option<string> Out = Arguments.Text("--out", "DIR", "The folder for the results. Default: a new one in ./results.");
    private static readonly Option<string> DataFolder = Arguments.Text(
        "--data-dir",
        "DIR",
        "Where the started servers keep their data. Default: ~/.local/share/scits/bench."
    );
    private static readonly Option<string> Database = Arguments.Text(
        "--database",
        "NAME",
        $"The database to keep or to read. Default: {DatabaseNames.DefaultKept}."
    );
    private static readonly Option<long?> Seed = Arguments.Option<long?>("--seed", "N", "Replaces the workload's seed.", value =>
        value.WholeNumber(0, long.MaxValue)
    );
    private static readonly Option<TimeSpan?> Timeout = Arguments.Option<TimeSpan?>(
        "--timeout",
        "D",
        "Replaces the workload's limit for one batch or query, such as 30s.",
        value => value.Duration()
    );
    private static readonly Option<double?> Scale = Arguments.Option<double?>(
        "--scale",
        "X",
        "Multiplies the rows and sensors, such as 0.01.",
        value => value.Number() is > 0 and var factor ? factor : throw value.Error("must be above 0.", "Use a factor such as 0.01.")
    );

    public static Command Create()
    {
        var run = new Command("run", "Load and query each database, check every answer, and write a report.")
        {
            Workload,
            Action,
            Targets,
            Out,
            Scale,
            DryRunOnly,
            Cold,
            Keep,
            Database,
            DataFolder,
            Seed,
            Timeout,
            Glances,
            NoGlances,
            UseAddresses,
        };
        run.SetAction(RunAsync);

        Argument<string> name = new Argument<string>("NAME")
        {
            Description = string.Join(", ", WorkloadFiles.BuiltInNames),
            DefaultValueFactory = _ => WorkloadFiles.Default,
        }.RefusingOptions();
        var show = new Command("show", "Print a built-in workload, to save and edit.") { name };
        show.SetAction(parsed => Console.Write(WorkloadFiles.BuiltIn(parsed.GetRequiredValue(name))));
        return new Command("bench", "Compare databases on your workload.") { run, show, PublishCommand.Create() };
    }

    private static async Task<int> RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        var plan = new RunPlan(
            new RunRequest(parsed.GetRequiredValue(Workload))
            {
                Options = new WorkloadOptions
                {
                    Action = parsed.GetValue(Action),
                    Scale = parsed.GetValue(Scale),
                    Seed = parsed.GetValue(Seed),
                    Timeout = parsed.GetValue(Timeout),
                    Keep = parsed.GetValue(Keep),
                    UseAddresses = parsed.GetValue(UseAddresses),
                },
                Targets = parsed.GetValue(Targets) ?? [],
                Glances = parsed.GetValue(Glances) ?? [],
                NoGlances = parsed.GetValue(NoGlances),
                Cold = parsed.GetValue(Cold),
                Out = parsed.GetValue(Out),
                DataFolder = parsed.GetValue(DataFolder),
                Database = parsed.GetValue(Database),
            }
        );
        var terminal = new Terminal();
        foreach (string note in plan.Notes)
        {
            terminal.Say(note);
        }

        if (parsed.GetValue(DryRunOnly))
        {
            foreach (TextTable table in DryRun.Tables(plan))
            {
                Terminal.Print(table);
            }

            Console.WriteLine(DryRun.DiskVerdict(plan));
            return 0;
        }

        await using CancellationTokenRegistration stopping = cancel.Register(() => terminal.Say("stopping, and keeping what was measured"));
        (RunResults results, string folder) = await new BenchmarkRun(plan, new LocalServers(), terminal).RunAsync(cancel);
        Print(results, folder);
        return results.Passed ? 0 : 1;
    }

    private static void Print(RunResults results, string folder)
    {
        foreach (Warning warning in results.Warnings)
        {
            Console.Error.WriteLine($"warning: {warning.Problem} {warning.Remedy}");
        }

        foreach (string problem in Summary.Problems(results))
        {
            Console.Error.WriteLine($"error: {problem}");
        }

        Terminal.Print(Tables.Overview(results));
        foreach (string line in Summary.Findings(results).Append("").Append(Summary.Verdict(results)))
        {
            Console.WriteLine(line);
        }

        Console.WriteLine($"Report: {Path.Combine(folder, "report.html")}");
    }
}
