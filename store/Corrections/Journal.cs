using System.Buffers;
using System.Text.Json;
using SciTS.Core.Api;
using SciTS.Core.ClickHouse;
using SciTS.Store.Writing;

namespace SciTS.Store.Corrections;

/// <summary>The table of all corrections. It is in ClickHouse, so that a backup has it as of its samples.</summary>
public sealed class Journal(StoreEditor store)
{
    /// <summary>The oldest comes first.</summary>
    public Task<List<CorrectionEntry>> ListAsync(CancellationToken cancel) =>
        store.First.RowsAsync(
            "SELECT entry FROM corrections FINAL ORDER BY number",
            row => Read<CorrectionEntry>(row.GetString(0)),
            cancel
        );

    public Task<Correction> LoadAsync(CorrectionEntry entry, CancellationToken cancel) =>
        store.First.Session.OneAsync(
            $"SELECT scope, retired_names FROM corrections WHERE number = {entry.Number} LIMIT 1",
            row => new Correction(entry, Read<CorrectionScope>(row.GetString(0)), Read<string[]>(row.GetString(1))),
            cancel
        );

    public Task SaveAsync(Correction correction, CancellationToken cancel)
    {
        var bytes = new ArrayBufferWriter<byte>();
        var native = new NativeBlockWriter(bytes, columns: 5, rows: 1);
        native.Column<uint>("number", "UInt32", [(uint)correction.Entry.Number]);
        native.Column<uint>("steps_done", "UInt32", [(uint)correction.Entry.StepsDone]);
        native.Column("entry", [Write(correction.Entry)]);
        native.Column("scope", [Write(correction.Scope)]);
        native.Column("retired_names", [Write(correction.RetiredNames)]);
        return store.First.InsertAsync(new Insert("corrections", [bytes.WrittenMemory]), cancel);
    }

    public Task<Guid> IdAsync(CancellationToken cancel) =>
        store.First.Session.OneAsync(
            "SELECT uuid FROM system.tables WHERE database = currentDatabase() AND name = 'corrections'",
            row => row.GetGuid(0),
            cancel
        );

    /// <summary>Gives the names that corrections have taken out of the catalog, and that have not come back.</summary>
    public Task<List<string>> RetiredNamesAsync(CancellationToken cancel) =>
        store.First.RowsAsync(
            "SELECT DISTINCT retired FROM corrections "
                + "ARRAY JOIN JSONExtract(retired_names, 'Array(String)') AS retired "
                + "WHERE retired NOT IN (SELECT name FROM sensor_names)",
            row => row.GetString(0),
            cancel
        );

    private static T Read<T>(string json) => JsonSerializer.Deserialize<T>(json, ApiJson.Options)!;

    private static string Write<T>(T value) => JsonSerializer.Serialize(value, ApiJson.Options);
}
