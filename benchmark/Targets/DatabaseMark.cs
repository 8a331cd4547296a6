using System.Globalization;
using System.Text.RegularExpressions;
using SciTS.Benchmark.Data;
using SciTS.Core;

namespace SciTS.Benchmark.Targets;

/// <summary>
/// The text that a kept database carries. It proves that the benchmark made it, and says which rows it holds.
/// </summary>
/// <param name="Kind">The target that made it, and so its schema.</param>
/// <param name="Complete">Whether the load ended and passed its check.</param>
internal sealed partial record DatabaseMark(string Kind, Dataset Data, bool Complete)
{
    /// <summary>
    /// The fingerprint of the rows' shape, which only format 2 has. The reader must bring that shape itself.
    /// </summary>
    public string? Shape { get; private init; } = Data.Shape?.Fingerprint;

    /// <returns>Null for anything but a mark of these formats.</returns>
    public static DatabaseMark? Parse(string? text)
    {
        Match match = Format().Match(text ?? "");
        long[] numbers =
        [
            .. match
                .Groups["number"]
                .Captures.Select(number =>
                    long.TryParse(number.Value, CultureInfo.InvariantCulture, out long value) ? value : -1
                ),
        ];
        if (
            numbers
            is not [
                >= 0
                and var seed,
                > 0
                and <= int.MaxValue
                and var sensors,
                > 0
                and var rows,
                >= 0
                and var start,
                > 0
                and var span,
            ]
        )
        {
            return null;
        }

        return new DatabaseMark(
            match.Groups["kind"].Value,
            new Dataset(
                seed,
                (int)sensors,
                rows,
                start * Timestamps.NanosecondsPerMillisecond,
                TimeSpan.FromMilliseconds(span)
            ),
            match.Groups["state"].Value == "complete"
        )
        {
            Shape = match.Groups["shape"].Success ? match.Groups["shape"].Value : null,
        };
    }

    public override string ToString() =>
        $"scits-bench {(Shape is null ? "format=1" : $"format=2 shape={Shape}")} target={Kind} "
        + $"state={(Complete ? "complete" : "loading")} seed={Data.Seed} sensors={Data.Sensors} "
        + $"rows={Data.Rows} "
        + $"start_ms={Data.Start / Timestamps.NanosecondsPerMillisecond} span_ms={Data.Span.WholeMilliseconds()}";

    [GeneratedRegex(
        "^scits-bench format=(1|2 shape=(?<shape>[0-9a-f]{16})) target=(?<kind>[a-z0-9-]+) "
            + "state=(?<state>complete|loading) "
            + @"seed=(?<number>\d+) sensors=(?<number>\d+) rows=(?<number>\d+) start_ms=(?<number>\d{1,13}) span_ms=(?<number>\d{1,13})$"
    )]
    private static partial Regex Format();
}
