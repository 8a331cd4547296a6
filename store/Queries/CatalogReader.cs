using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>Reads the sensors' properties.</summary>
internal sealed class CatalogReader(ReadSession session)
{
    private static readonly IReadOnlyList<AnswerColumn> Columns = AnswerColumns.Sensors;

    public async Task<Answer> ListAsync(QueryParameters parameters, CancellationToken cancel)
    {
        parameters.RefuseAllBut("sensor");
        Glob glob = await new SensorFinder(session).ReadSingleGlobAsync(parameters, cancel);
        string columns = string.Join(", ", Columns.Select(column => column.Name));
        Statement sensors = SqlText.Matching(glob, "name", matches =>
            $"WITH if(held, 'held', 'sampled') AS kind "
            + $"SELECT {columns}, {ReadSession.RowTerminator} FROM sensors WHERE {matches} ORDER BY name"
        );
        return new Answer(
            Columns,
            session.StreamAsync(sensors, row => ReadSession.CellsOf(row, Columns.Count), cancel)
        );
    }

    /// <summary>Q2's answer does not say which sensor left its range, so all must have the same limits.</summary>
    public async Task<(double? Min, double? Max)> SharedLimitsAsync(List<string> sensors, CancellationToken cancel)
    {
        string select = "SELECT DISTINCT min, max FROM sensors WHERE sensor_id IN chosen LIMIT 2";
        List<object?[]> limits = await session.ClickHouse.RowsAsync(
            SqlText.WithChosen(sensors, select),
            row => ReadSession.CellsOf(row, 2),
            cancel
        );
        if (limits.Count > 1)
        {
            throw new RefusedException(
                Refusal.Invalid,
                $"No range is given, and the catalog has different limits for {Printable.List(sensors)}.",
                "Give 'min', 'max' or both, or ask for one sensor at a time."
            );
        }

        if (limits is not [[var min, var max]] || (min is null && max is null))
        {
            throw new RefusedException(
                Refusal.Invalid,
                $"No range is given, and the catalog has no limits for {Printable.List(sensors)}.",
                "Give 'min', 'max' or both, or set the limits with 'scits sensors set'."
            );
        }

        session.Notes.Add(
            $"The range is the catalog's: min {CellText.Of(min ?? "none")}, max {CellText.Of(max ?? "none")}."
        );
        return ((double?)min, (double?)max);
    }

    public async Task<Dictionary<string, string>> UnitsAsync(List<string> sensors, CancellationToken cancel)
    {
        string select = "SELECT name, unit FROM sensors WHERE sensor_id IN chosen AND unit != ''";
        List<KeyValuePair<string, string>> units = await session.ClickHouse.RowsAsync(
            SqlText.WithChosen(sensors, select),
            row => KeyValuePair.Create(row.GetString(0), row.GetString(1)),
            cancel
        );
        return new Dictionary<string, string>(units);
    }
}
