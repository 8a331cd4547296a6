using System.Data.Common;
using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;
using SciTS.Ingest.Answers;

namespace SciTS.Ingest.Queries;

/// <summary>Reads the sensors' properties, and the gaps.</summary>
internal static class CatalogAnswers
{
    private static readonly Column[] SensorColumns =
    [
        new("name", ColumnType.Text),
        new("unit", ColumnType.Text),
        new("description", ColumnType.Text),
        new("tags", ColumnType.Tags),
        new("min", ColumnType.Number),
        new("max", ColumnType.Number),
        new("period_seconds", ColumnType.Number),
    ];

    private static readonly Column[] GapColumns =
    [
        new("source", ColumnType.Text),
        new("sensor", ColumnType.Text),
        new("start", ColumnType.Time),
        new("end", ColumnType.Time),
        new("cause", ColumnType.Text),
    ];

    public static async Task<Answer> SensorsAsync(this Reading reading, Parameters given, CancellationToken cancel)
    {
        given.RefuseAllBut("sensor");
        Glob glob = await GlobOfAsync(reading, given, cancel);
        string columns = string.Join(", ", SensorColumns.Select(column => column.Name));
        Statement sensors = glob.In("name", matches =>
            $"SELECT {columns}, {Sql.RowMark} FROM sensors WHERE {matches} ORDER BY name"
        );
        return new Answer(SensorColumns, reading.StreamAsync(sensors, row => CellsOf(row)[..^1], cancel));
    }

    /// <summary>
    /// Those that overlap the window. A gap that names no sensor is listed with the sensors of its source.
    /// </summary>
    public static async Task<Answer> GapsAsync(this Reading reading, Parameters given, CancellationToken cancel)
    {
        given.RefuseAllBut("sensor", "from", "to", "healed");
        string view = given.One("healed")?.Flag() == true ? "healed_gaps" : "gaps";
        Window window = Window.Read(given, _ => Window.AllTime);
        Glob glob = await GlobOfAsync(reading, given, cancel);
        string Rows(string matches)
        {
            // A server that has never been reached has gaps, but no sensors.
            string ofSource =
                glob.Pattern == "*"
                    ? "true"
                    : "prefix = '' OR prefix IN (SELECT substring(sensor, 1, position(sensor, '/')) "
                        + $"FROM (SELECT name AS sensor FROM sensor_names) WHERE {matches})";
            return $"FROM {view} WHERE if(sensor = '', {ofSource}, {matches}) AND {Overlaps(window)}";
        }

        await reading.RefuseTooManyRowsAsync(
            _ => glob.In("sensor", matches => $"SELECT count() {Rows(matches)}"),
            "Ask for a shorter window.",
            cancel
        );
        Statement gaps = glob.In("sensor", matches =>
            "SELECT source, sensor, toUnixTimestamp64Nano(start), toUnixTimestamp64Nano(end), cause, "
            + $"{Sql.RowMark} {Rows(matches)} ORDER BY start, source, sensor"
        );
        return new Answer(GapColumns, reading.StreamAsync(gaps, row => CellsOf(row)[..^1], cancel));
    }

    /// <summary>Without this note, a time with no samples would read as one with no change.</summary>
    public static async Task<string?> NoteOnGapsAsync(
        this Reading reading,
        List<string> sensors,
        Window window,
        CancellationToken cancel
    )
    {
        List<(string Prefix, ulong Count)> groups = await reading.Session.RowsAsync(
            Sql.WithChosen(
                sensors,
                $"SELECT if(sensor = '', prefix, '') AS scope, count() FROM gaps "
                    + $"WHERE {Overlaps(window)} AND (sensor = '' OR xxHash64(sensor) IN chosen) GROUP BY scope"
            ),
            row => (row.GetString(0), row.GetFieldValue<ulong>(1)),
            cancel
        );
        long gaps = groups
            .Where(group => sensors.Exists(name => name.StartsWith(group.Prefix, StringComparison.Ordinal)))
            .Sum(group => (long)group.Count);
        if (gaps == 0)
        {
            return null;
        }

        return "Values are unknown for part of this window. "
            + $"'scits gaps' lists {(gaps == 1 ? "the gap" : $"the {gaps} gaps")}.";
    }

    /// <summary>Q2's answer does not say which sensor left its range, so all must have the same.</summary>
    public static async Task<(double? Min, double? Max)> SharedLimitsAsync(
        this Reading reading,
        List<string> sensors,
        CancellationToken cancel
    )
    {
        List<object?[]> limits = await reading.Session.RowsAsync(
            Sql.WithChosen(sensors, "SELECT DISTINCT min, max FROM sensors WHERE sensor_id IN chosen LIMIT 2"),
            CellsOf,
            cancel
        );
        if (limits is not [[var min, var max]] || (min ?? max) is null)
        {
            throw new RefusedException(
                Refusal.Invalid,
                $"No range is given, and the catalog has {(limits.Count > 1 ? "different" : "no")} limits for "
                    + $"{Printable.Some(sensors)}.",
                "Give 'min', 'max' or both, or "
                    + $"{(limits.Count > 1 ? "ask for one sensor at a time" : "set the limits with 'scits sensors set'")}."
            );
        }

        reading.Notes.Add(
            $"The range is the catalog's: min {CellText.Of(min ?? "none")}, max {CellText.Of(max ?? "none")}."
        );
        return ((double?)min, (double?)max);
    }

    public static async Task<Dictionary<string, string>> UnitsAsync(
        this Reading reading,
        List<string> sensors,
        CancellationToken cancel
    ) =>
        new(
            await reading.Session.RowsAsync(
                Sql.WithChosen(sensors, "SELECT name, unit FROM sensors WHERE sensor_id IN chosen AND unit != ''"),
                row => KeyValuePair.Create(row.GetString(0), row.GetString(1)),
                cancel
            )
        );

    private static string Overlaps(Window window) => $"start < {Sql.Time(window.To)} AND end > {Sql.Time(window.From)}";

    private static async Task<Glob> GlobOfAsync(Reading reading, Parameters given, CancellationToken cancel) =>
        given.All("sensor") switch
        {
            [] or ["*"] => new Glob("*"),
            [var pattern] => await reading.Sensors.ReadAsync(pattern, cancel),
            var several => throw new InputException(
                $"A list takes one name or glob, and is given {Printable.Some(several)}.",
                "Give one. Put a glob in quotes, so that the shell leaves it alone."
            ),
        };

    private static object?[] CellsOf(DbDataReader row) =>
        [.. Enumerable.Range(0, row.FieldCount).Select(at => row.IsDBNull(at) ? null : row.GetValue(at))];
}
