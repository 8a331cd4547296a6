using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Store.Folding;
using SciTS.Store.Sql;

namespace SciTS.Store.Stored;

/// <summary>
/// Finds each sensor's last sample at or before a time, with its kind and status. It asks the cheapest table first, and
/// each further one only about the sensors that are still open.
/// </summary>
internal sealed class StoredStates(ClickHouseSession clickHouse, long time)
{
    private readonly StateSql sql = new($"sensor_id IN {SqlText.Chosen}", time);

    public Dictionary<ulong, Reading> Found { get; } = [];

    /// <summary>For how many of the sensors only a rollup has a sample.</summary>
    public int FromRollups { get; private set; }

    public async Task ReadAsync(List<ulong> sensors, CancellationToken cancel)
    {
        List<ulong> open = await ReadAsync(sql.Newest(), sensors, cancel);

        // A sample with a time in the future gives way as the newest to the next one that is written.
        if (time > Timestamps.Now)
        {
            open = sensors;
        }

        open = await ReadAsync(sql.Raw(await QuietAsync(open, cancel)), open, cancel);
        int exact = Found.Count;
        await ReadAsync(sql.RolledUp(), open.FindAll(sensor => !Found.ContainsKey(sensor)), cancel);
        FromRollups = Found.Count - exact;
    }

    /// <returns>The condition for those of the sensors that have no recent sample, or null if all have.</returns>
    private async Task<string?> QuietAsync(List<ulong> sensors, CancellationToken cancel)
    {
        if (sensors.Count == 0)
        {
            return null;
        }

        List<ulong> recent = await clickHouse.PackedRowsAsync<ulong>(SqlText.WithChosen(sensors, sql.Recent()), cancel);
        List<ulong> quiet = [.. sensors.Except(recent)];
        return quiet.Count == 0 ? null : $"sensor_id IN {SqlText.IdsOf(quiet)}";
    }

    /// <returns>The sensors for which the statement has no row.</returns>
    private async Task<List<ulong>> ReadAsync(string select, List<ulong> sensors, CancellationToken cancel)
    {
        if (sensors.Count == 0)
        {
            return [];
        }

        HashSet<ulong> open = [.. sensors];
        await clickHouse.ReadAsync(
            SqlText.WithChosen(sensors, select),
            row =>
            {
                // When ClickHouse fails in mid-answer, the driver reads the error's text as rows before it throws.
                ulong sensor = row.GetFieldValue<ulong>(ReadingColumns.Count);
                if (open.Remove(sensor))
                {
                    KeepLater(sensor, ReadingColumns.Decode(row));
                }
            },
            cancel
        );
        return [.. open];
    }

    private void KeepLater(ulong sensor, Reading reading)
    {
        if (
            !Found.TryGetValue(sensor, out Reading known)
            || (reading.Time, reading.Ordinal).CompareTo((known.Time, known.Ordinal)) > 0
        )
        {
            Found[sensor] = reading;
        }
    }
}
