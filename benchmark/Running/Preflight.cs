using SciTS.Benchmark.Data;
using SciTS.Benchmark.Monitoring;
using SciTS.Benchmark.Reports;
using SciTS.Benchmark.Results;
using SciTS.Benchmark.Targets;
using SciTS.Core;

namespace SciTS.Benchmark.Running;

/// <summary>
/// Refuses, before any load, a run that cannot succeed or that would touch a database which is not the benchmark's.
/// </summary>
internal sealed class Preflight(RunPlan plan)
{
    private const int BytesPerCsvLine = 120;

    // By a part of the cause; 3D000 is PostgreSQL's code for a missing database.
    private static readonly Dictionary<string, string> Remedies = new()
    {
        ["certificate"] =
            "Use the host name that the server's certificate has, "
            + "and add ?ca=FILE to the URL if your own authority signed it.",
        ["must be preloaded"] =
            "Add timescaledb to that server's shared_preload_libraries, or use the target 'postgresql'.",
        ["3D000"] =
            "Name a database that exists, such as postgres, in the URL or the App.config. It is only logged in to.",
    };

    public List<Warning> Warnings { get; } = [];

    public List<string> Notes { get; } = [];

    /// <summary>The rows of the kept databases, once they have been looked at.</summary>
    public Dataset? KeptData { get; private set; }

    /// <returns>Null if there is no such database.</returns>
    /// <exception cref="InputException">There is one, and the benchmark did not make it.</exception>
    public static async Task<DatabaseMark?> MarkOfKeptAsync(
        TargetSession session,
        string database,
        CancellationToken cancel
    )
    {
        if (!(await TargetSession.LoginAsync(session.Target.ListDatabasesAsync, cancel)).Contains(database))
        {
            return null;
        }

        return DatabaseMark.Parse(
            await TargetSession.LoginAsync(limit => session.Target.ReadMarkAsync(database, limit), cancel)
        )
            ?? throw new InputException(
                $"The database {database} on {session.Choice.Name} has no mark of this benchmark, "
                    + "so it is neither read nor replaced.",
                "Choose another name with --database, and fill it with 'populate' or --keep."
            );
    }

    public void CheckThisMachine()
    {
        if (plan.Request.Out is { } chosen)
        {
            ResultFolder.RefuseIfUsed(chosen);
        }

        CheckDisk(
            $"the servers' data in {plan.DataFolder}",
            plan.LocalDiskNeeded(),
            ThisMachine.DriveOf(plan.DataFolder).AvailableFreeSpace,
            "choose another --data-dir"
        );
        foreach (
            TargetChoice target in plan.Targets.Where(target =>
                plan.Workload.Keep && !plan.ReadsKept && target.StartsServer
            )
        )
        {
            if (Directory.Exists(plan.KeptFolder(target)))
            {
                Notes.Add(
                    $"If {plan.KeptFolder(target)} has a kept database {plan.Database}, "
                        + "the last load replaces it. --database keeps both."
                );
            }
        }

        long lines =
            (
                plan.Workload.Loads.Sum(load => load.Batches)
                + plan.Mixed.Sum(one => one.Batches + one.QueriesIn(one.Load.Duration))
            )
            * plan.Targets.Count
            * plan.Request.Rounds;
        CheckDisk(
            ResultFolder.Operations,
            (double)lines * BytesPerCsvLine,
            ThisMachine.DriveOf(plan.Request.Out ?? ".").AvailableFreeSpace,
            "choose another --out"
        );
        if (
            plan.ReadsKept
            && plan.Targets.FirstOrDefault(target => target.StartsServer && !Directory.Exists(plan.KeptFolder(target)))
                is { } missing
        )
        {
            throw NothingKept(missing);
        }
    }

    public async Task CheckAsync(TargetSession session, CancellationToken cancel)
    {
        TargetChoice choice = session.Choice;
        string attempt = "cannot be used";
        string remedy =
            "Check the address, that the server runs, and the login. "
            + $"The password comes from the URL or from {choice.Kind.PasswordVariable}.";
        try
        {
            ServerFacts server = await TargetSession.LoginAsync(session.Target.DescribeAsync, cancel);
            DatabaseMark? mark = plan.UsesKept ? await MarkOfKeptAsync(session, plan.Database, cancel) : null;
            if (plan.ReadsKept)
            {
                CheckKept(choice, mark);
                return;
            }

            if (mark is not null)
            {
                Notes.Add(
                    $"The last load replaces the kept database {plan.Database} on {choice.Name} "
                        + $"({mark.Data.Rows:N0} rows). --database keeps both."
                );
            }

            await CheckRoomAsync(session, server, cancel);
            if (!choice.Kind.HasDatabases)
            {
                Warnings.Add(
                    new(
                        $"{choice.Name} cannot drop rows, so each load meets those of the loads before it, "
                            + "and all stay.",
                        "Remove that server's data afterwards. Without a URL, each load gets an empty server."
                    )
                );
                return;
            }

            attempt = "does not let the benchmark make and drop a database of its own";
            remedy = $"Give this user that right for databases named {DatabaseNames.DefaultKept}*.";
            string trial = DatabaseNames.NewScratch();
            try
            {
                await session.PatientlyAsync(
                    0,
                    limit => session.Target.CreateAsync(trial, limit),
                    CancellationToken.None
                );
            }
            finally
            {
                await session.PatientlyAsync(
                    0,
                    limit => session.Target.DropAsync(trial, limit),
                    CancellationToken.None
                );
            }

            // Rights may go by name. This one is dropped only if it was made here.
            if (plan.Workload.Keep && mark is null)
            {
                attempt = $"does not let the benchmark make {plan.Database}";
                remedy = "Give this user that right, or choose another --database.";
                await session.PatientlyAsync(
                    0,
                    limit => session.Target.CreateAsync(plan.Database, limit),
                    CancellationToken.None
                );
                await session.PatientlyAsync(
                    0,
                    limit => session.Target.DropAsync(plan.Database, limit),
                    CancellationToken.None
                );
            }
        }
        catch (Exception error) when (error is not ScitsException && !cancel.IsCancellationRequested)
        {
            string cause = session.Explain(error);
            throw new InputException(
                $"{choice.Name}{(choice.Address is null ? "" : $" at {choice.Address}")} {attempt}: {cause}",
                Remedies
                    .Where(known => cause.Contains(known.Key, StringComparison.OrdinalIgnoreCase))
                    .Select(known => known.Value)
                    .FirstOrDefault(remedy)
            );
        }
    }

    private static void CheckDisk(string purpose, double needed, long free, string alternative)
    {
        if (needed > free)
        {
            throw new InputException(
                $"There is too little disk for {purpose}: about {Figures.Bytes(needed)} is needed, "
                    + $"and {Figures.Bytes(free)} is free.",
                $"Free some space, {alternative}, or run a part with --scale {0.9 * free / needed:G2}."
            );
        }
    }

    private async Task CheckRoomAsync(TargetSession session, ServerFacts server, CancellationToken cancel)
    {
        TargetChoice choice = session.Choice;
        if (server.FreeDiskBytes is { } free)
        {
            CheckDisk($"{choice.Name} at {choice.Address}", plan.DiskNeeded(choice), free, "use another server");
        }
        else
        {
            Warnings.Add(
                new(
                    $"{choice.Name} does not tell its free disk space, "
                        + $"and the run needs about {Figures.Bytes(plan.DiskNeeded(choice))} there.",
                    "Make sure that it has that much."
                )
            );
        }

        // One more connection watches over the others.
        int clients = plan.MostConnections;
        if (server.FreeConnections <= clients)
        {
            throw new InputException(
                $"{choice.Name} at {choice.Address} has {server.FreeConnections} free connections, "
                    + $"and {clients} clients need {clients + 1}.",
                "Raise its limit, or use fewer clients."
            );
        }

        if (
            (await TargetSession.LoginAsync(session.Target.ListDatabasesAsync, cancel))
                .Where(DatabaseNames.IsScratch)
                .ToList()
            is [_, ..] others
        )
        {
            Warnings.Add(
                new(
                    $"{choice.Name} has databases of another run: {string.Join(", ", others)}.",
                    "If that run is going on, it slows this one. If it was killed, drop them."
                )
            );
        }
    }

    private void CheckKept(TargetChoice choice, DatabaseMark? found)
    {
        DatabaseMark mark = found ?? throw NothingKept(choice);
        string database = $"The database {plan.Database} on {choice.Name}";
        if (!mark.Complete)
        {
            throw new InputException(
                $"{database} was not loaded to its end, or did not pass its check.",
                "Run 'populate' again."
            );
        }

        if (mark.Kind != choice.Kind.Name)
        {
            throw new InputException(
                $"{database} was made for the target {mark.Kind}.",
                "Use that target, or run 'populate' for this one."
            );
        }

        if (mark.Shape != plan.Workload.Shape?.Fingerprint)
        {
            throw new InputException(
                $"{database} holds another kind of rows than this workload describes.",
                "Give the 'data' section or the --data that it was populated with, or run 'populate' again."
            );
        }

        Dataset rows = mark.Data.Shaped(plan.Workload.Shape) with { Span = mark.Data.Span };
        if (KeptData is null)
        {
            NoteShorterRange(mark.Data);
        }

        if ((KeptData ?? rows) != rows)
        {
            throw new InputException(
                $"{database} holds other rows than the one on {plan.Targets[0].Name}, so the two cannot be compared.",
                "Populate both from one workload."
            );
        }

        KeptData = rows;
    }

    private void NoteShorterRange(Dataset kept)
    {
        if (plan.Workload.QueryRange is var (from, to) && (from < kept.Start || to > kept.End))
        {
            Notes.Add(
                $"The kept rows cover only {Timestamps.Format(kept.Start)} to {Timestamps.Format(kept.End)}, "
                    + "so no window is drawn outside that."
            );
        }
    }

    private InputException NothingKept(TargetChoice choice) =>
        new(
            $"{choice.Name} has no kept database {plan.Database} to query.",
            "First run a load with 'populate' or --keep, and the same --target, --database and --data-dir."
        );
}
