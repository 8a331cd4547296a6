using SciTS.Benchmark.Capacity;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Mixed;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Files;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Running;

/// <summary>The arguments of <c>scits bench run</c>, as they were typed.</summary>
public sealed record RunRequest(string Workload)
{
    public static IEnumerable<string> TargetNames => TargetKind.All.Select(kind => kind.Name);

    public WorkloadOptions Options { get; init; } = new();

    /// <summary>NAME or NAME=URL.</summary>
    public IReadOnlyList<string> Targets { get; init; } = [];

    /// <summary>URL for all targets, or NAME=URL for one.</summary>
    public IReadOnlyList<string> Glances { get; init; } = [];

    public bool NoGlances { get; init; }

    public bool Cold { get; init; }

    public string? Out { get; init; }

    public string? DataFolder { get; init; }

    public string? Database { get; init; }

    /// <summary>How often the workload is run. In each round every target has its turn.</summary>
    public int Rounds { get; init; } = 1;

    /// <summary>The arguments that named and explained the user's file, for the command that repeats the run.</summary>
    public IReadOnlyList<string> DataArguments { get; init; } = [];

    /// <summary>Null unless this is <c>scits bench capacity</c>.</summary>
    public CapacityRequest? Capacity { get; init; }

    /// <summary>Of each target's untimed first load. Tests, which time nothing, take fewer.</summary>
    internal int WarmUpRows { get; init; } = 20_000;
}

/// <summary>A request that has passed every check that needs no server.</summary>
public sealed class RunPlan
{
    public const int MostRounds = WorkloadLimits.Rounds;

    private const string AllTargets = "";

    private readonly Dictionary<string, ServerAddress> glances = [];

    public RunPlan(RunRequest request)
    {
        Request = request;
        Workload = WorkloadFiles.Open(
            request.Workload,
            request.Options with
            {
                HasTargets = request.Targets.Count > 0,
                Duration = request.Capacity?.Trial ?? request.Options.Duration,
            }
        );
        Workload = request.Capacity?.Narrow(Workload) ?? Workload;
        Targets = TargetChoice.From(request.Targets, Workload);
        Database = DatabaseNames.Checked(request.Database ?? DatabaseNames.DefaultKept);
        DataFolder = request.DataFolder ?? UserFolders.Data("bench");
        foreach (string argument in request.Glances)
        {
            AddGlances(argument);
        }

        RefuseContradictions();
        Mixed = [.. Workload.Mixed.Select(load => new MixedSchedule(Workload, load))];
        List<QueryPlan> queries = Workload.Loads is [.., var last] ? PlanQueries(last.Data) : [];
        Notes =
        [
            .. Workload.Notes,
            .. queries.Select(query => query.SparsenessNote()).OfType<string>(),
            .. Mixed.Select(schedule => schedule.UnevennessNote()).OfType<string>(),
        ];
    }

    public RunRequest Request { get; }

    public Workload Workload { get; }

    /// <summary>What the user should know before the run.</summary>
    public IReadOnlyList<string> Notes { get; }

    internal IReadOnlyList<TargetChoice> Targets { get; }

    /// <summary>The name of the database that is kept or read.</summary>
    internal string Database { get; }

    internal string DataFolder { get; }

    internal IReadOnlyList<MixedSchedule> Mixed { get; }

    internal bool ReadsKept => Workload is { Loads: [], Queries: [_, ..] };

    /// <summary>The rows of each database that is filled.</summary>
    internal IEnumerable<Dataset> Fills =>
        Workload.Loads.Select(load => load.Data).Concat(Mixed.Select(schedule => schedule.Data));

    internal int MostConnections =>
        Workload
            .Loads.Select(load => load.Clients)
            .Concat(Workload.Mixed.Select(load => load.Writers + load.Readers + 1))
            .Max();

    internal bool UsesKept => ReadsKept || Workload.Keep;

    internal List<QueryPlan> PlanQueries(Dataset data) =>
        [.. Workload.Queries.Select(query => new QueryPlan(Workload, query, data))];

    /// <summary>Loads follow one another, each into an empty database, so the largest decides.</summary>
    internal long DiskNeeded(TargetChoice target) =>
        (long)Fills.Select(target.Kind.DiskNeededFor).DefaultIfEmpty().Max();

    /// <summary>The servers that we start run one at a time, but kept databases add up.</summary>
    internal long LocalDiskNeeded()
    {
        IEnumerable<long> needs = Targets.Where(target => target.StartsServer).Select(DiskNeeded).DefaultIfEmpty();
        return Workload.Keep ? needs.Sum() : needs.Max();
    }

    internal string KeptFolder(TargetChoice target) => Path.Combine(DataFolder, "kept", target.Name);

    /// <returns>Null if the user named none for this target.</returns>
    internal ServerAddress? GlancesOf(TargetChoice target)
    {
        ServerAddress? common = glances.GetValueOrDefault(AllTargets)
            ?? (Request.NoGlances ? null : Workload.GlancesAddress);

        // Another machine's Glances says nothing about a server that is started on this one.
        return glances.GetValueOrDefault(target.Name)
            ?? (target.Address is null && common is { IsLoopback: false } ? null : common);
    }

    internal bool UsesLocalGlances(TargetChoice target) =>
        !Request.NoGlances && target.Kind.Stores && GlancesOf(target) is null && (target.Address?.IsLoopback ?? true);

    private void AddGlances(string argument)
    {
        (string name, string url) =
            argument.Split('=', 2) is [var first, var rest] && !first.Contains(':')
                ? (first, rest)
                : (AllTargets, argument);
        if (name != AllTargets && !Targets.Any(target => target.Name == name))
        {
            throw new InputException(
                $"--glances names '{name}', which is not a target of this run.",
                Spelling.Suggest(name, [.. Targets.Select(target => target.Name)])
            );
        }

        ServerAddress address = ServerAddress
            .Parse(url, "Glances", HttpClients.Schemes, [HttpClients.CertificateOption])
            .WithPasswordFrom("SCITS_GLANCES_PASSWORD");

        // Making the client reads its certificate file, so that a wrong path is refused now.
        HttpClients.For(address).Dispose();
        if (!glances.TryAdd(name, address))
        {
            throw new InputException(
                "--glances is given twice for the same target.",
                "Write --glances NAME=URL once for each target."
            );
        }
    }

    private void RefuseContradictions()
    {
        if (Request.NoGlances && glances.Count > 0)
        {
            throw new InputException("--glances and --no-glances contradict each other.", "Leave one out.");
        }

        if (Request.Database is not null && !UsesKept)
        {
            throw new InputException(
                "--database names a database to keep or to read, and this run does neither.",
                "Add --keep, or leave it out to use a temporary one."
            );
        }

        if (Request.Cold && Workload.Queries.Count == 0)
        {
            throw new InputException(
                "--cold is for the 'queries' of a workload, and this run has none.",
                "Leave it out."
            );
        }

        if (Request.Options.Duration is not null && Workload.Mixed.Count == 0)
        {
            throw new InputException(
                "--duration is for a mixed load, and this run has none.",
                "Leave it out. --scale changes the size of the other loads."
            );
        }

        if (Workload is { Keep: true, Loads: [], Mixed: [_, ..] })
        {
            throw new InputException(
                "--keep is for a load that can be queried again, and a mixed one cannot.",
                "Leave it out."
            );
        }

        if (ReadsKept && Workload.Mixed.Count > 0)
        {
            throw new InputException(
                "The workload's 'queries' have no rows to run on.",
                "Add a 'scaling' section, or move them into 'mixed'."
            );
        }

        if (UsesKept && Targets.FirstOrDefault(target => !target.Kind.HasDatabases) is { } undivided)
        {
            throw new InputException(
                $"The target '{undivided.Name}' has no databases, so none can be kept or read.",
                "Run its loads and queries in one go."
            );
        }

        if (ReadsKept && Targets.Any(target => !target.Kind.Stores))
        {
            throw new InputException(
                "The target 'null' stores nothing, so it cannot be queried.",
                "Choose another --target."
            );
        }

        if (
            Workload.Keep
            && Targets
                .Where(target => target.Address is not null)
                .GroupBy(target => target.Address!.Endpoint.Authority)
                .Any(server => server.Count() > 1)
        )
        {
            throw new InputException(
                $"Two targets would keep the database {Database} on one server.",
                "Run them one at a time, each with its own --database."
            );
        }
    }
}
