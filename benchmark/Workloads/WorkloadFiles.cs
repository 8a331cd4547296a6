using SciTS.Benchmark.Data;
using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

public enum WorkloadAction
{
    /// <summary>Only the loads.</summary>
    Write,

    /// <summary>Only the queries, on a kept database.</summary>
    Read,

    /// <summary>Only the last load, whose database is kept.</summary>
    Populate,
}

/// <summary>What the command line changes about a workload.</summary>
public sealed record WorkloadOptions
{
    /// <summary>Null means everything in a YAML file, and 'write' for an App.config.</summary>
    public WorkloadAction? Action { get; init; }

    public LaterAction? Later { get; init; }

    /// <summary>Replaces that key of a later App.config, as does <see cref="TargetDatabase"/>.</summary>
    public string? IngestionType { get; init; }

    public string? TargetDatabase { get; init; }

    /// <summary>The user's own samples, in the place of the workload's.</summary>
    public Recording? Data { get; init; }

    public double? Scale { get; init; }

    /// <summary>Replaces that of the mixed loads.</summary>
    public TimeSpan? Duration { get; init; }

    public long? Seed { get; init; }

    public TimeSpan? Timeout { get; init; }

    public bool Keep { get; init; }

    public bool UseAddresses { get; init; }

    /// <summary>Whether the command line names the targets, so that an App.config need not.</summary>
    public bool HasTargets { get; init; }
}

/// <summary>Finds a workload by name or path, and makes it ready to run.</summary>
public static class WorkloadFiles
{
    public const string Default = "quick";

    private static readonly TimeSpan LongestTimeout = TimeSpan.FromDays(1);

    public static IReadOnlyList<string> BuiltInNames { get; } =
    ["smoke", Default, "paper", "mixed-smoke", "katrin", "capacity"];

    public static string BuiltIn(string name)
    {
        if (!BuiltInNames.Contains(name))
        {
            throw new InputException($"'{name}' is not a built-in workload.", Spelling.Suggest(name, BuiltInNames));
        }

        return Resources.Read($"{name}.yaml");
    }

    public static Workload Open(string nameOrPath, WorkloadOptions options)
    {
        if (BuiltInNames.Contains(nameOrPath))
        {
            return Parse(BuiltIn(nameOrPath), nameOrPath, options) with { Yaml = null };
        }

        if (!Path.Exists(nameOrPath))
        {
            throw new InputException(
                $"'{nameOrPath}' is neither a file nor a built-in workload.",
                nameOrPath is "write" or "read" or "populate"
                        ? $"Put the workload first, as in 'scits bench run {Default} {nameOrPath}'."
                    : Path.HasExtension(nameOrPath) || nameOrPath.Contains('/') ? "Check the path."
                    : Spelling.Suggest(nameOrPath, BuiltInNames)
            );
        }

        return Parse(SettingsFile.Read(nameOrPath), nameOrPath, options);
    }

    internal static Workload Parse(string text, string file, WorkloadOptions options)
    {
        bool isAppConfig = text.TrimStart().StartsWith('<');
        if (options.UseAddresses && !isAppConfig)
        {
            throw new InputException(
                $"--use-addresses is for an App.config, and {file} is YAML.",
                "Name your server with --target NAME=URL."
            );
        }

        Workload workload = isAppConfig
            ? AppConfigWorkload.Parse(text, file, options)
            : YamlWorkload.Parse(text, file, options.Seed);
        if (!isAppConfig)
        {
            AppConfigWorkload.RefuseLaterWords(options, file);
        }

        if (options.Scale is { } factor)
        {
            workload =
                workload.Loads.Count + workload.Mixed.Count > 0
                    ? WorkloadScaler.Scale(workload, factor)
                    : throw new InputException(
                        "--scale changes what is loaded, and this run loads nothing.",
                        "Leave it out: the kept database knows its size."
                    );
        }

        workload = workload with
        {
            Mixed = [.. workload.Mixed.Select(load => load with { Duration = options.Duration ?? load.Duration })],
        };
        if (options.Data is { } recording)
        {
            workload = OwnData.Replay(workload, recording);
        }

        workload = options.Action switch
        {
            WorkloadAction.Write => workload with { Queries = [], Mixed = [] },
            WorkloadAction.Read => workload with { Loads = [], Mixed = [] },
            WorkloadAction.Populate => workload with
            {
                Loads = [.. workload.Loads.TakeLast(1)],
                Queries = [],
                Mixed = [],
            },
            _ => workload,
        };
        if (workload is { Loads: [], Queries: [], Mixed: [] })
        {
            throw new InputException(
                $"{file} has nothing to {options.Action?.ToString().ToLowerInvariant()}.",
                "'read' needs a 'queries' section; 'write' and 'populate' need a load. "
                    + "A 'mixed' section runs only without an action."
            );
        }

        foreach (Load load in workload.Loads)
        {
            WorkloadLimits.Check(load);
        }

        TimeSpan timeout = options.Timeout ?? workload.Timeout;
        if (timeout <= LongestTimeout)
        {
            return workload with
            {
                Keep = options.Keep || options.Action == WorkloadAction.Populate,
                Timeout = timeout,
            };
        }

        throw new InputException(
            $"The timeout is {Durations.Format(timeout)}, and the limit is {Durations.Format(LongestTimeout)}.",
            "It is for one batch or one query: shorten it."
        );
    }
}
