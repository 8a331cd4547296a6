using System.Data.Common;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Store.Sql;

namespace SciTS.Store.Queries;

/// <summary>
/// Finds each sensor's last sample at or before a time. It asks the cheapest table first, and each further one only
/// about the sensors that are still open.
/// </summary>
internal sealed class StateReader(ReadSession session, StateQuery query)
{
    private readonly StateSql sql = new($"sensor_id IN {SqlText.Chosen}", query.At);
    private readonly Dictionary<ulong, State> states = [];

    public async Task<Answer> AnswerAsync(CancellationToken cancel)
    {
        List<string> sensors = await new SensorFinder(session).FindAsync(query.Patterns, cancel);
        List<string> open = await ReadAsync(sql.Newest(), sensors, cancel);

        // A sample with a time in the future gives way as the newest to the next one that is written.
        if (query.At > Timestamps.Now)
        {
            open = sensors;
        }

        open = await ReadAsync(sql.Raw(await QuietAsync(open, cancel)), open, cancel);
        int exact = states.Count;
        await ReadAsync(sql.RolledUp(), open.FindAll(IsUnknown), cancel);

        AddNotes(fromRollups: states.Count - exact, unknown: sensors.FindAll(IsUnknown));
        await AddGapNoteAsync(sensors, cancel);
        RefuseTooManyRows();
        IEnumerable<object?[]> rows = states
            .Values.OrderBy(state => state.Time)
            .ThenBy(state => state.Sensor, StringComparer.Ordinal)
            .Select(state => new object?[] { state.Time, state.Sensor, state.Value, state.Status });
        return new Answer(StateQuery.Columns, rows.ToAsyncEnumerable());
    }

    private static State Decode(DbDataReader row, string sensor)
    {
        var kind = (ValueKind)row.GetFieldValue<sbyte>(5);
        SampleValue value =
            kind == ValueKind.Text
                ? SampleValue.Of(row.GetString(7))
                : new SampleValue(kind, row.GetDouble(3), row.GetInt16(6));
        return new State(sensor, row.GetInt64(1), row.GetFieldValue<uint>(2), value, row.GetFieldValue<uint>(4));
    }

    private bool IsUnknown(string sensor) => !states.ContainsKey(SensorNames.IdOf(sensor));

    /// <returns>The condition for those of the sensors that have no recent sample, or null if all have.</returns>
    private async Task<string?> QuietAsync(List<string> sensors, CancellationToken cancel)
    {
        if (sensors.Count == 0)
        {
            return null;
        }

        HashSet<ulong> recent =
        [
            .. await session.ClickHouse.RowsAsync(
                SqlText.WithChosen(sensors, sql.Recent()),
                row => row.GetFieldValue<ulong>(0),
                cancel
            ),
        ];
        List<string> quiet = sensors.FindAll(sensor => !recent.Contains(SensorNames.IdOf(sensor)));
        return quiet.Count == 0 ? null : $"sensor_id IN {SqlText.IdsOf(quiet)}";
    }

    /// <returns>The sensors for which the statement has no row.</returns>
    private async Task<List<string>> ReadAsync(string select, List<string> sensors, CancellationToken cancel)
    {
        if (sensors.Count == 0)
        {
            return [];
        }

        Dictionary<ulong, string> open = sensors.ToDictionary(SensorNames.IdOf);
        await session.ClickHouse.ReadAsync(
            SqlText.WithChosen(sensors, select),
            row =>
            {
                // When ClickHouse fails in mid-answer, the driver reads the error's text as rows before it throws.
                ulong id = row.GetFieldValue<ulong>(0);
                if (open.Remove(id, out string? sensor))
                {
                    KeepLater(id, Decode(row, sensor));
                }
            },
            cancel
        );
        return [.. open.Values];
    }

    private void KeepLater(ulong id, State state)
    {
        if (!states.TryGetValue(id, out State? known) || state.Place.CompareTo(known.Place) > 0)
        {
            states[id] = state;
        }
    }

    private void AddNotes(int fromRollups, List<string> unknown)
    {
        if (fromRollups > 0)
        {
            session.Notes.Add(
                $"The raw samples of {Printable.Count(fromRollups, "sensor")} have expired. Such a row is the last "
                    + "Good number that the rollups have, and there may have been a later sample."
            );
        }

        if (unknown.Count > 0)
        {
            unknown.Sort(StringComparer.Ordinal);
            session.Notes.Add(
                $"The store has no sample at or before {Timestamps.Format(query.At)} "
                    + $"of {Printable.Count(unknown.Count, "sensor")}: {Printable.List(unknown)}."
            );
        }
    }

    private async Task AddGapNoteAsync(List<string> sensors, CancellationToken cancel)
    {
        string at = SqlText.Time(query.At);
        string gaps = $"FROM gaps WHERE start <= {at} AND (end > {at} OR is_open)";

        // Mostly there is none, and then the sensors need not be sent again.
        if (await session.ClickHouse.NumberAsync($"SELECT count() {gaps}", cancel) == 0)
        {
            return;
        }

        string select = $"""
            SELECT toInt64(count()), toInt64(countIf(name IN (SELECT sensor {gaps})
              OR arrayExists(prefix -> startsWith(name, prefix), (SELECT groupUniqArray(prefix) {gaps} AND sensor = ''))))
            FROM held_sensors WHERE sensor_id IN {SqlText.Chosen}
            """;
        (long held, long inGap) = await session.ClickHouse.OneAsync(
            SqlText.WithChosen(sensors, select),
            row => (row.GetInt64(0), row.GetInt64(1)),
            cancel
        );
        if (inGap > 0)
        {
            session.Notes.Add(
                $"{inGap} of {Printable.Count(held, "held sensor")} {(inGap == 1 ? "was" : "were")} in a gap at that "
                    + "time, where values are unknown. 'scits gaps' lists the gaps."
            );
        }
    }

    private void RefuseTooManyRows()
    {
        if (states.Count > session.Store.MaxResultRows)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The answer has more than the {session.Store.MaxResultRows} rows that one query may return.",
                "Ask for fewer sensors. The setting 'limits.result_rows' raises the limit."
            );
        }
    }

    private sealed record State(string Sensor, long Time, uint Ordinal, SampleValue Value, uint Status)
    {
        public (long Time, uint Ordinal) Place => (Time, Ordinal);
    }
}
