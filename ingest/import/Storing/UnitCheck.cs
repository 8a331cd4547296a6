using SciTS.Core;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Storing;

/// <summary>Asks the store for the units of those of these sensors that have one.</summary>
internal delegate Task<Dictionary<string, string>> AskUnits(IReadOnlyList<string> sensors, CancellationToken cancel);

/// <summary>
/// Keeps values in two units out of one sensor. Each file is held to the catalog and to the files before it.
/// </summary>
internal sealed class UnitCheck(AskUnits ask)
{
    // Even with the longest names, so many fit into one request.
    private const int CharactersInRequest = 1 << 20;
    private const int SensorsInRequest = 50_000;

    private readonly Dictionary<string, (string Unit, string Where)> known = [];

    /// <exception cref="InputException">One of the file's sensors has another unit.</exception>
    public async Task CheckAsync(SampleFile file, Survey survey, CancellationToken cancel)
    {
        foreach (List<string> sensors in InRequests([.. survey.Units.Keys.Where(sensor => !known.ContainsKey(sensor))]))
        {
            foreach ((string sensor, string unit) in await ask(sensors, cancel))
            {
                known[sensor] = (unit, "the store");
            }
        }

        foreach ((string sensor, string unit) in survey.Units)
        {
            known.TryAdd(sensor, (unit, file.Name));
        }

        string[] differing = [.. survey.Units.Keys.Where(sensor => PowerOf(survey, sensor) != 0)];
        if (differing.Length > 0)
        {
            throw Refusal(file, survey, differing);
        }
    }

    private static IEnumerable<List<string>> InRequests(List<string> sensors)
    {
        List<string> request = [];
        int characters = 0;
        foreach (string sensor in sensors)
        {
            request.Add(sensor);
            characters += sensor.Length;
            if (request.Count == SensorsInRequest || characters >= CharactersInRequest)
            {
                yield return request;
                request = [];
                characters = 0;
            }
        }

        if (request.Count > 0)
        {
            yield return request;
        }
    }

    private int? PowerOf(Survey survey, string sensor) => Units.PowerBetween(survey.Units[sensor], known[sensor].Unit);

    private InputException Refusal(SampleFile file, Survey survey, string[] differing)
    {
        string first = differing[0];
        string others = differing.Length > 1 ? $" The units of {Words.List(differing[1..])} differ too." : "";
        string problem =
            $"{file.Name} has {Words.Quote(first)} in {Words.Quote(survey.Units[first])}, "
            + $"but {known[first].Where} has it in {Words.Quote(known[first].Unit)}.{others}";
        string flags = string.Join(
            ' ',
            differing.Take(20).Select(sensor => $"--unit {Words.Argument($"{sensor}={known[sensor].Unit}")}")
        );
        string apart = $"pass --prefix {Words.Argument($"{survey.Units[first]}/{file.Options.Prefix}")} for this file";
        string correct = "If the store's unit is wrong, correct it with 'scits sensors set'.";
        if (differing.Any(sensor => Units.Differ(survey.Units[sensor], known[sensor].Unit)))
        {
            return new InputException(
                problem,
                $"Convert the values in the file. Or, to keep them apart, {apart}. {correct}"
            );
        }

        string[] spellings = Array.FindAll(differing, sensor => PowerOf(survey, sensor) is null);
        string condition =
            spellings.Length == 0
                ? "To convert the values"
                : $"If {Words.List(spellings)} only {(spellings.Length == 1 ? "has its" : "have their")} unit "
                    + "spelt in another way";
        string rest = spellings.Length > 0 && spellings.Length < differing.Length ? ", which converts the others" : "";
        return new InputException(problem, $"{condition}, pass {flags}{rest}. To keep them apart, {apart}. {correct}");
    }
}
