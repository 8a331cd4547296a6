using System.Buffers;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Store.Writing;

/// <summary>What became of one import's samples in one month of a block.</summary>
internal sealed record ImportCountsRow(ImportId Import, int Month, ImportCounts Counts);

/// <summary>The table <c>import_counts</c>. It replaces equal rows, so sending them twice does no harm.</summary>
internal static class ImportCountsTable
{
    private const string Name = "import_counts";

    public static Insert Encode(Block block, List<ImportCountsRow> rows)
    {
        var bytes = new ArrayBufferWriter<byte>();
        var native = new NativeBlockWriter(bytes, columns: 8, rows.Count);
        native.Column("run", "Int64", rows, row => row.Import.Run);
        native.Column("writer", "UInt32", rows, _ => block.WriterId);
        native.Column("block", "Int64", rows, _ => block.Number);
        native.Column("month", "Int32", rows, row => row.Month);
        native.Column("origin", "UInt64", rows, row => row.Import.Origin);
        native.Column("stored", "Int64", rows, row => row.Counts.Stored);
        native.Column("differing", "Int64", rows, row => row.Counts.Differing);
        native.Column("unchecked", "Int64", rows, row => row.Counts.Unchecked);
        return new Insert(Name, [bytes.WrittenMemory]);
    }

    public static Task<ImportCounts> CountsAsync(ClickHouseSession session, long run, CancellationToken cancel) =>
        session.OneAsync(
            $"SELECT sum(stored), sum(differing), sum(unchecked) FROM {Name} FINAL WHERE run = {run}",
            row => new ImportCounts(row.GetInt64(0), row.GetInt64(1), row.GetInt64(2)),
            cancel
        );

    public static Task<List<ulong>> OriginsAsync(ClickHouseSession session, CancellationToken cancel) =>
        session.RowsAsync(
            $"SELECT DISTINCT origin FROM {Name} WHERE stored > 0",
            row => row.GetFieldValue<ulong>(0),
            cancel
        );
}
