using SciTS.Benchmark.Data;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Running;

/// <summary>The arguments of <c>scits bench run</c>, as they were typed.</summary>
public sealed record RunRequest(string Workload)
{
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
}

/// <summary>A request that has passed every check that needs no server.</summary>
public sealed class RunPlan
{
    private const string AllTargets = "";

    private readonly Dictionary<string, ServerAddress> glances = [];

    public RunPlan(RunRequest request)
    {
        Request = request;
        Workload = WorkloadFiles.Open(request.Workload, request.Options with { HasTargets = request.Targets.Count > 0 });
        Targets = TargetChoice.From(request.Targets, Workload);
        Database = DatabaseNames.Checked(request.Database ?? DatabaseNames.DefaultKept);
        DataFolder = request.DataFolder ?? UserFolders.Data("bench");
        foreach (string argument in request.Glances)
        {
            AddGlances(argument);
        }

        RefuseContradictions();
        List<QueryPlan> queries = ReadsKept ? [] : PlanQueries(Workload.Loads[^1].Data);
        Notes = [.. Workload.Notes, .. queries.Select(query => query.SparsenessNote()).OfType<string>()];
    }

    public RunRequest Request { get; }

    public Workload Workload { get; }

    /// <summary>What the user should know before the run.</summary>
    public IReadOnlyList<string> Notes { get; }

    internal IReadOnlyList<TargetChoice> Targets { get; }

    /// <summary>The name of the database that is kept or read.</summary>
    internal string Database { get; }

    internal string DataFolder { get; }

    internal bool ReadsKept => Workload.Loads.Count == 0;

    internal bool UsesKept => ReadsKept || Workload.Keep;

    internal List<QueryPlan> PlanQueries(Dataset data) => [.. Workload.Queries.Select(query => new QueryPlan(Workload, query, data))];

    /// <summary>Loads follow one another, each into an empty database, so the largest decides.</summary>
    internal long DiskNeeded(TargetChoice target) =>
        (long)Workload.Loads.Select(load => target.Kind.DiskNeeded(load.Data.Rows, load.Data.Sensors)).DefaultIfEmpty().Max();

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
        ServerAddress? common = glances.GetValueOrDefault(AllTargets) ?? (Request.NoGlances ? null : Workload.GlancesAddress);

        // Another machine's Glances says nothing about a server that is started on this one.
        return glances.GetValueOrDefault(target.Name) ?? (target.Address is null && common is { IsLoopback: false } ? null : common);
    }

    internal bool UsesLocalGlances(TargetChoice target) =>
        !Request.NoGlances && target.Kind.Stores && GlancesOf(target) is null && (target.Address?.IsLoopback ?? true);

    private void AddGlances(string argument)
    {
        (string name, string url) = argument.Split('=', 2) is [var first, var rest] && !first.Contains(':') ? (first, rest) : (AllTargets, argument);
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
            throw new InputException("--glances is given twice for the same target.", "Write --glances NAME=URL once for each target.");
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
            throw new InputException("--cold is for queries, and this run has none.", "Leave it out.");
        }

        if (ReadsKept && Targets.Any(target => !target.Kind.Stores))
        {
            throw new InputException("The target 'null' stores nothing, so it cannot be queried.", "Choose another --target.");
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
