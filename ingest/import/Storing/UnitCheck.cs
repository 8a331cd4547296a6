using SciTS.Core;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Scanning;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Storing;

/// <summary>Asks the store for these sensors' units. Sensors without a unit are left out of the answer.</summary>
internal delegate Task<Dictionary<string, string>> AskUnits(IReadOnlyList<string> sensors, CancellationToken cancel);

/// <summary>
/// Prevents one sensor from getting values in two units. Each file is compared with the catalog and with the files
/// before it.
/// </summary>
internal sealed class UnitCheck(AskUnits ask)
{
    // These keep a request within the server's limit, even with the longest names.
    private const int CharactersInRequest = 1 << 20;
    private const int SensorsInRequest = 50_000;

    private readonly Dictionary<string, (string Unit, string Where)> known = [];

    /// <exception cref="InputException">One of the file's sensors has another unit.</exception>
    public async Task CheckAsync(SampleFile file, FileSummary summary, CancellationToken cancel)
    {
        List<string> unknown = [.. summary.Units.Keys.Where(sensor => !known.ContainsKey(sensor))];
        foreach (List<string> sensors in InRequests(unknown))
        {
            foreach ((string sensor, string unit) in await ask(sensors, cancel))
            {
                known[sensor] = (unit, "the store");
            }
        }

        foreach ((string sensor, string unit) in summary.Units)
        {
            known.TryAdd(sensor, (unit, file.Name));
        }

        string[] differing = [.. summary.Units.Keys.Where(sensor => PowerOf(summary, sensor) != 0)];
        if (differing.Length > 0)
        {
            throw Refusal(file, summary, differing);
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

    private int? PowerOf(FileSummary summary, string sensor) =>
        Units.PowerBetween(summary.Units[sensor], known[sensor].Unit);

    private InputException Refusal(SampleFile file, FileSummary summary, string[] differing)
    {
        string first = differing[0];
        string problem =
            $"{file.Name} has {MessageText.Quote(first)} in {MessageText.Quote(summary.Units[first])}, "
            + $"but {known[first].Where} has it in {MessageText.Quote(known[first].Unit)}.";
        if (differing.Length > 1)
        {
            problem += $" The units of {MessageText.List(differing[1..])} differ too.";
        }

        string flags = string.Join(
            ' ',
            differing.Take(20).Select(sensor => $"--unit {MessageText.Argument($"{sensor}={known[sensor].Unit}")}")
        );
        string apart =
            $"pass --prefix {MessageText.Argument($"{summary.Units[first]}/{file.Options.Prefix}")} for this file";
        string correct = "If the store's unit is wrong, correct it with 'scits sensors set'.";
        if (differing.Any(sensor => Units.Differ(summary.Units[sensor], known[sensor].Unit)))
        {
            return new InputException(
                problem,
                $"Convert the values in the file. Or, to keep them apart, {apart}. {correct}"
            );
        }

        string[] spellings = Array.FindAll(differing, sensor => PowerOf(summary, sensor) is null);
        string advice = $"To convert the values, pass {flags}";
        if (spellings.Length > 0)
        {
            string have = spellings.Length == 1 ? "has its" : "have their";
            advice = $"If {MessageText.List(spellings)} only {have} unit spelt in another way, pass {flags}";
            if (spellings.Length < differing.Length)
            {
                advice += ", which converts the others";
            }
        }

        return new InputException(problem, $"{advice}. To keep them apart, {apart}. {correct}");
    }
}
