using SciTS.Core.ClickHouse;
using SciTS.Core.Questions;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>Reads the times for which values are unknown.</summary>
internal sealed class GapReader(ReadSession session)
{
    private static readonly IReadOnlyList<AnswerColumn> Columns = AnswerColumns.Gaps;

    /// <summary>
    /// Lists the gaps that overlap the window. One that names no sensor is listed with the sensors of its source.
    /// </summary>
    public async Task<Answer> ListAsync(QueryParameters parameters, ICollection<string> notes, CancellationToken cancel)
    {
        parameters.RefuseAllBut("sensor", "from", "to", "healed");
        string view = parameters.One("healed")?.Boolean() == true ? "healed_gaps" : "gaps";
        Window window = Window.ReadOpenEnded(parameters);
        Glob glob = await new SensorFinder(session).ReadSingleGlobAsync(parameters, cancel);

        string From(string matches) =>
            $"FROM {view} WHERE if(sensor = '', {SourceHasMatch(glob, matches)}, {matches}) AND {Overlaps(window)}";

        Statement count = SqlText.Matching(glob, "sensor", matches => $"SELECT count() {From(matches)}");
        await session.RefuseTooManyRowsAsync(count, "Ask for a shorter window.", cancel);

        if (view == "gaps")
        {
            Statement open = SqlText.Matching(glob, "sensor", matches => $"SELECT count() {From(matches)} AND is_open");
            if (await session.ClickHouse.NumberAsync(open, cancel) is > 0 and var openGaps)
            {
                notes.Add($"Gaps that are still open, and are listed as ending now: {openGaps}.");
            }
        }

        string columns =
            "source, sensor, toUnixTimestamp64Nano(start), toUnixTimestamp64Nano(end), cause, "
            + $"{ReadSession.RowTerminator}";
        Statement gaps = SqlText.Matching(glob, "sensor", matches =>
            $"SELECT {columns} {From(matches)} ORDER BY start, source, sensor"
        );
        return new Answer(Columns, session.StreamAsync(gaps, row => ReadSession.CellsOf(row, Columns.Count), cancel));
    }

    /// <summary>Without this note, a time with no samples would read as a time with no change.</summary>
    /// <returns>Null if no gap concerns these sensors in this window.</returns>
    public async Task<string?> NoteOnGapsAsync(List<string> sensors, Window window, CancellationToken cancel)
    {
        string select =
            "SELECT if(sensor = '', prefix, '') AS scope, toInt64(count()) FROM gaps "
            + $"WHERE {Overlaps(window)} AND (sensor = '' OR xxHash64(sensor) IN chosen) GROUP BY scope";
        List<(string Prefix, long Count)> scopes = await session.ClickHouse.RowsAsync(
            SqlText.WithChosen(sensors, select),
            row => (row.GetString(0), row.GetInt64(1)),
            cancel
        );
        long gaps = scopes
            .Where(scope => sensors.Exists(name => name.StartsWith(scope.Prefix, StringComparison.Ordinal)))
            .Sum(scope => scope.Count);
        return gaps switch
        {
            0 => null,
            1 => "Values are unknown for part of this window. 'scits gaps' lists the gap.",
            _ => $"Values are unknown for part of this window. 'scits gaps' lists the {gaps} gaps.",
        };
    }

    private static string SourceHasMatch(Glob glob, string matches)
    {
        // A server that has never been reached has gaps, but no sensors.
        if (glob.Pattern == "*")
        {
            return "true";
        }

        return "prefix = '' OR prefix IN (SELECT substring(sensor, 1, position(sensor, '/')) "
            + $"FROM (SELECT name AS sensor FROM sensor_names) WHERE {matches})";
    }

    private static string Overlaps(Window window) =>
        $"start < {SqlText.Time(window.To)} AND end > {SqlText.Time(window.From)}";
}
