using System.Text.RegularExpressions;
using SciTS.Benchmark.Targets;
using SciTS.Benchmark.Workloads;
using SciTS.Core;
using SciTS.Core.Files;

namespace SciTS.Benchmark.Running;

/// <summary>Spells a run as a shell command again, without its passwords and without its output folder.</summary>
internal static partial class RepeatCommand
{
    public static string For(RunPlan plan, string workload)
    {
        RunRequest request = plan.Request;
        WorkloadOptions options = request.Options;
        List<string> words =
        [
            Checkout.Command,
            "bench",
            request.Capacity is null ? "run" : "capacity",
            workload.StartsWith('-') ? $"./{workload}" : workload,
        ];
        void Add(string option, object? value) =>
            words.AddRange(
                value switch
                {
                    null or false => [],
                    true => [option],
                    TimeSpan duration => [option, Durations.Format(duration)],
                    _ => [option, $"{value}"],
                }
            );

        words.AddRange(
            new[]
            {
                options.Later?.Text ?? options.Action?.ToString().ToLowerInvariant(),
                options.IngestionType,
                options.TargetDatabase,
            }.OfType<string>()
        );
        words.AddRange(request.DataArguments);
        if (request.Capacity is { } search)
        {
            Add("--vary", search.Varied.ToString().ToLowerInvariant());
            Add("--max-latency", search.Latency);
            Add("--max-freshness", search.Freshness);
            Add("--trial", search.Trial);
            Add("--confirm", search.Confirm);
            Add("--precision", $"{100 * search.Precision:0.###}%");
            Add("--up-to", search.UpTo);
        }

        foreach (TargetChoice target in plan.Targets)
        {
            bool named = request.Targets.Count > 0;
            Add(
                "--target",
                !named ? null
                    : target.Address is null ? target.Kind.Name
                    : $"{target.Kind.Name}={target.Address}"
            );
            Add(
                "--glances",
                request.Glances.Count > 0 && plan.GlancesOf(target) is { } glances ? $"{target.Name}={glances}" : null
            );
        }

        Add("--scale", options.Scale);
        Add("--duration", options.Duration);
        Add("--seed", options.Seed);
        Add("--timeout", options.Timeout);
        Add("--repeat", request.Rounds > 1 ? request.Rounds : null);
        Add("--keep", options.Keep);
        Add("--database", request.Database);
        Add("--cold", request.Cold);
        Add("--use-addresses", options.UseAddresses);
        Add("--no-glances", request.NoGlances);
        Add("--data-dir", request.DataFolder);
        return string.Join(
            ' ',
            words.Select(word =>
                NeedsNoQuotes().IsMatch(word) ? word : $"'{word.Replace("'", @"'\''", StringComparison.Ordinal)}'"
            )
        );
    }

    [GeneratedRegex(@"^[A-Za-z0-9_./:=@%+,-]+\z")]
    private static partial Regex NeedsNoQuotes();
}
