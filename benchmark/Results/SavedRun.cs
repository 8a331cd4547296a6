using System.Text.Json;
using SciTS.Core;

namespace SciTS.Benchmark.Results;

/// <summary>The results of an earlier run, read from its folder.</summary>
public sealed record SavedRun(string Folder, RunResults Results)
{
    internal const string Remedy = "Name a folder that 'scits bench run' wrote, or its results.json.";

    private const int MostBytes = 100 << 20;

    private static readonly JsonSerializerOptions Strict = new(ResultFolder.JsonOptions)
    {
        RespectNullableAnnotations = true,
        RespectRequiredConstructorParameters = true,
    };

    /// <param name="path">A results folder, or its results.json.</param>
    public static SavedRun Read(string path)
    {
        string file = Directory.Exists(path) ? Path.Combine(path, ResultFolder.Json) : path;
        if (!File.Exists(file) || new FileInfo(file).Length > MostBytes)
        {
            throw new InputException(
                $"{file} {(File.Exists(file) ? "is too large for a run's results" : "is not there")}.",
                Remedy
            );
        }

        try
        {
            return new SavedRun(Path.GetDirectoryName(Path.GetFullPath(file))!, Parse(File.ReadAllText(file), file));
        }
        catch (JsonException error)
        {
            throw new InputException($"{file} does not hold a run's results: {error.Message}", Remedy);
        }
    }

    private static RunResults Parse(string text, string file)
    {
        JsonElement root = JsonElement.Parse(text);
        if (root.ValueKind != JsonValueKind.Object || !root.TryGetProperty("format", out JsonElement format))
        {
            throw new JsonException("It has no 'format'.");
        }

        if ($"{format}" != "1")
        {
            throw new InputException(
                $"{file} has the format {format}, and this SciTS reads format 1.",
                "Read it with the SciTS that wrote it."
            );
        }

        RunResults results = root.Deserialize<RunResults>(Strict)!;
        static bool IsWhole(Measurement? one) =>
            one is not null
            && (
                !one.Verified || one.Mixed is not null || (one.IsLoad ? one.Seconds : one.LatencyMs?.Median) is not null
            );
        if (
            results.Measurements.TrueForAll(IsWhole)
            && results.Measurements.DistinctBy(measurement => measurement.Id).Count() == results.Measurements.Count
            && !results.Targets.Contains(null!)
        )
        {
            return results;
        }

        throw new JsonException("A measurement or a target is incomplete, or is there twice.");
    }
}
