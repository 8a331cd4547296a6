using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>Does what <see cref="Gap.Forgotten"/> asks for. Doing it again changes nothing.</summary>
internal static class ForgottenGaps
{
    /// <param name="acceptedAt">Reports from this time on are those of the source's new run, and stay.</param>
    public static Statement Close(Gap forgotten, long acceptedAt) =>
        new(
            $$"""
            INSERT INTO gap_reports (source, sensor, start, end, cause, changed)
            WITH {{StoredTables.TimeOf(forgotten.End)}} AS until, cause = 'alive' AS is_lease
            SELECT source, sensor, if(is_lease, end, start) AS since, greatest(since, until),
                if(is_lease, 'the bridge was not running', cause), {{StoredTables.TimeOf(acceptedAt - 1)}}
            FROM gap_reports FINAL
            WHERE source = {source:String} AND changed < {{StoredTables.TimeOf(acceptedAt)}}
                AND if(is_lease, end < until - INTERVAL 30 SECOND, end = {{StoredTables.TimeOf(Gap.Open)}})
            """,
            ("source", forgotten.Source)
        );
}
