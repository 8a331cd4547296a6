using System.Security.Cryptography;
using System.Text;
using SciTS.Core;

namespace SciTS.Benchmark.Data;

/// <summary>Some of the sensors, which have a sample every so many microseconds.</summary>
/// <param name="Weight">Their share of all sensors, against the other groups' weights.</param>
public readonly record struct RateGroup(long Period, double Weight)
{
    public const long ShortestPeriod = 1000;
    public const long LongestPeriod = TimeSpan.MicrosecondsPerDay;
}

/// <summary>What the rows are like, where they are not the paper's evenly spaced random numbers.</summary>
public sealed record DataShape
{
    public IReadOnlyList<(Signal Kind, double Weight)> Signals { get; init; } = [(Signal.Uniform, 1)];

    /// <summary>
    /// The first group has the lowest ids. Without any, all sensors share the rate that a load's rows and span give.
    /// </summary>
    public IReadOnlyList<RateGroup> Rates { get; init; } = [];

    /// <summary>The most by which a sample's time is before its turn.</summary>
    public TimeSpan Jitter { get; init; }

    /// <summary>The share of the samples that arrive after later ones of their sensor.</summary>
    public double LateShare { get; init; }

    public TimeSpan LateBy { get; init; }

    /// <summary>In each row.</summary>
    public int Values { get; init; } = 1;

    /// <summary>The user's own samples. They take the place of all of the above.</summary>
    public Recording? Recording { get; init; }

    /// <summary>The same for two shapes that give the same rows.</summary>
    public string Fingerprint => Convert.ToHexStringLower(SHA256.HashData(Encoding.UTF8.GetBytes(Describe())))[..16];

    /// <summary>
    /// Tells it from every other shape. Kept databases and saved results are matched by it, so its wording must not
    /// change.
    /// </summary>
    public string Describe()
    {
        if (Recording is { } file)
        {
            return $"a file's {file.Samples:N0} samples of {file.Sensors:N0} sensors (checksum {file.Checksum:x16})";
        }

        static string Shares(IEnumerable<(string Name, double Weight)> parts) =>
            string.Join(
                ", ",
                parts.Select(part => $"{100 * part.Weight / parts.Sum(one => one.Weight):0.######}% {part.Name}")
            );

        string?[] traits =
        [
            Shares(Signals.Select(signal => (signal.Kind.ToString().ToLowerInvariant(), signal.Weight))),
            Rates.Count > 0
                ? Shares(Rates.Select(rate => ($"every {rate.Period / 1e6:0.######} s", rate.Weight)))
                : null,
            Jitter > TimeSpan.Zero ? $"up to {Durations.Format(Jitter)} of jitter" : null,
            LateShare > 0 ? $"{100 * LateShare:0.######}% late by {Durations.Format(LateBy)}" : null,
            Values > 1 ? $"{Values} values a row" : null,
        ];
        return string.Join("; ", traits.OfType<string>());
    }
}
