namespace SciTS.Store.Corrections;

/// <summary>
/// SELECTs of the rows that a table still lacks. An insert of these can be cut off and run again without doubling any.
/// </summary>
internal static class MissingRows
{
    /// <summary>
    /// Of equal samples, as many are missing as the offer has more. They keep their ordinals, unless one is taken: then
    /// all of that sensor and time come after the present ones.
    /// </summary>
    public static async Task<string> SamplesAsync(
        ShardEditor shard,
        string offered,
        string present,
        CancellationToken cancel
    )
    {
        if (!await shard.HasRowsAsync(present, cancel))
        {
            return offered;
        }

        // Values are compared by their bits, so that NaN equals NaN, and 5 equals 5.0.
        return $"""
            SELECT sensor_id, time, reinterpretAsFloat64(sample.3), sample.4, sample.5, sample.6, sample.7,
              toUInt32(sample.1 + shift), sample.2, sample.8
            FROM (
              SELECT sensor_id, time, groupArrayArray(missing_copies) AS missing,
                groupArrayArray(present_ordinals) AS taken,
                if(hasAny(arrayMap(copy -> copy.1, missing), taken), arrayMax(taken) + 1, 0) AS shift
              FROM (
                SELECT sensor_id, time, groupArrayIf(ordinal, NOT is_offered) AS present_ordinals,
                  arraySlice(
                    arraySort(groupArrayIf(
                      (ordinal, origin, bits, status, kind, remainder, text, occurrence), is_offered)),
                    length(present_ordinals) + 1) AS missing_copies
                FROM (
                  SELECT *, reinterpretAsUInt64(value) AS bits, 1 AS is_offered FROM ({offered})
                  UNION ALL
                  SELECT *, reinterpretAsUInt64(value) AS bits, 0 AS is_offered FROM ({present})
                )
                GROUP BY sensor_id, time, bits, status, kind = 'boolean', kind = 'text', remainder, text, occurrence
              )
              GROUP BY sensor_id, time
            )
            ARRAY JOIN missing AS sample
            """;
    }

    /// <summary>Gives the offered rows of rollups or steps whose bucket has no row yet.</summary>
    public static string Buckets(string offered, string present) =>
        $"SELECT * FROM ({offered}) WHERE (sensor_id, time) NOT IN (SELECT sensor_id, time FROM ({present}))";
}
