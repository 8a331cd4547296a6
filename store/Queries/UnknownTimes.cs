using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>Says for how much of a window the held sensors have no value, since an answer covers only the rest.</summary>
internal sealed class UnknownTimes(ReadSession session, QueryScope scope)
{
    // Adding up the steps' lengths as doubles loses up to this share of the window.
    private const double Rounding = 1e-12;

    public async Task<List<string>> NotesAsync(CancellationToken cancel)
    {
        if (scope.Selection.Held is not { } held || scope.Query.Kind == QuestionKind.Raw)
        {
            return [];
        }

        string steps =
            $"SELECT sensor_id, known, is_estimate FROM ({new WeightedSteps(held, Buckets.WholeWindow).Pieces()})";
        if (scope.Query.Functions.Contains(QueryFunction.TimeInState))
        {
            steps =
                "SELECT sensor_id, seconds * 1e9 AS known, false AS is_estimate "
                + $"FROM ({TimeInStateSql.Of(held, Buckets.WholeWindow)})";
        }

        Dictionary<string, double> unknown = scope.Held.ToDictionary(name => name, _ => (double)scope.Past.Length);
        bool hasEstimates = false;
        await session.ClickHouse.ReadAsync(
            scope.Statement(
                $"SELECT {scope.SensorIndex}, sum(known), countIf(is_estimate) > 0 FROM ({steps}) GROUP BY sensor_id"
            ),
            row =>
            {
                unknown[scope.Sensors[row.GetInt32(0)]] -= row.GetDouble(1);
                hasEstimates |= row.GetByte(2) != 0;
            },
            cancel
        );

        List<string> notes = [];
        if (NoteOn(unknown) is { } note)
        {
            notes.Add(note);
        }

        if (hasEstimates)
        {
            notes.Add(
                "Some raw samples expired before they were weighted by time. Within each minute or hour of those, "
                    + "the samples count equally."
            );
        }

        return notes;
    }

    private string? NoteOn(Dictionary<string, double> unknown)
    {
        double length = (double)scope.Past.Length;
        var affected = unknown
            .Where(sensor => sensor.Value > length * Rounding)
            .OrderByDescending(sensor => sensor.Value)
            .ThenBy(sensor => sensor.Key, StringComparer.Ordinal)
            .ToList();
        if (affected.Count == 0)
        {
            return null;
        }

        (string name, double nanoseconds) = affected[0];
        string others =
            affected.Count == 1
                ? ""
                : $", and {Printable.Count(affected.Count - 1, "other sensor")} for as long or less";
        bool mayBeText = nanoseconds == length && !scope.Query.Functions.Contains(QueryFunction.TimeInState);
        string hint = mayBeText ? " A text is no number, and needs the function 'time-in-state'." : "";
        return $"{Printable.Quote(name)} is unknown for {nanoseconds / 1e9:0.#########} s of this window "
            + $"({100 * nanoseconds / length:G3}%){others}. The answer covers only the known time.{hint}";
    }
}
