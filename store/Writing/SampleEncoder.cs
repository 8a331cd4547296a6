using System.Buffers;
using SciTS.Core;
using SciTS.Core.ClickHouse;

namespace SciTS.Store.Writing;

/// <summary>
/// Encodes a month's samples as Native blocks. It gives a column at a time, so that the buffer need not hold them all.
/// Each chunk is valid until the next one is read.
/// </summary>
internal sealed class SampleEncoder(SortedSamples sorted)
{
    private const string TimeType = "DateTime64(9, 'UTC')";
    private const string KindType = "Enum8('real' = 0, 'integer' = 1, 'boolean' = 2, 'text' = 3)";

    private readonly ArrayBufferWriter<byte> output = new();
    private readonly List<int> latestRows = [];

    private SampleBatch Batch => sorted.Batch;

    /// <summary>Encodes the rows for <c>samples</c>. Columns that hold only their defaults are left out.</summary>
    public IEnumerable<ReadOnlyMemory<byte>> EncodeSamples(Month month)
    {
        Range rows = month.First..month.End;
        output.ResetWrittenCount();
        var native = new NativeBlockWriter(output, CountColumns(), month.End - month.First);

        native.Column<ulong>("sensor_id", "UInt64", Batch.Sensors[rows]);
        yield return output.TakeWritten();

        native.Column<long>("time", TimeType, Batch.Times[rows]);
        yield return output.TakeWritten();

        native.Column<double>("value", "Float64", Batch.Values[rows]);
        yield return output.TakeWritten();

        if (sorted.HasStatuses)
        {
            WriteInSortedOrder<uint>(native, "status", "UInt32", Batch.Statuses, rows);
            yield return output.TakeWritten();
        }

        if (sorted.HasOrdinals)
        {
            WriteColumn(native, "ordinal", "UInt32", month, sorted.OrdinalAt);
            yield return output.TakeWritten();
        }

        if (sorted.HasOccurrences)
        {
            WriteColumn(native, "occurrence", "UInt32", month, sorted.OccurrenceAt);
            yield return output.TakeWritten();
        }

        if (sorted.HasImports)
        {
            WriteColumn(native, "origin", "UInt64", month, row => sorted.ImportAt(row)?.Origin ?? 0);
            yield return output.TakeWritten();
        }

        if (sorted.HasKinds)
        {
            WriteInSortedOrder<ValueKind>(native, "kind", KindType, Batch.Kinds, rows);
            WriteInSortedOrder<short>(native, "remainder", "Int16", Batch.Remainders, rows);
            yield return output.TakeWritten();

            WriteTexts(native, rows);
            yield return output.TakeWritten();
        }
    }

    /// <summary>Encodes each sensor's newest sample, for <c>latest_samples</c>.</summary>
    public IEnumerable<ReadOnlyMemory<byte>> EncodeLatest(Month month, ulong markerSensor)
    {
        FindLatestRows(month, markerSensor);
        output.ResetWrittenCount();
        var native = new NativeBlockWriter(output, columns: sorted.HasKinds ? 9 : 6, latestRows.Count);

        // A sample from the future counts as of now, or it would hide all that follow.
        long now = Timestamps.Now;
        native.Column("sensor_id", "UInt64", latestRows, row => Batch.Sensors[row]);
        native.Column("time", TimeType, latestRows, row => Math.Min(Batch.Times[row], now));
        native.Column("value", "Float64", latestRows, row => Batch.Values[row]);
        native.Column("status", "UInt32", latestRows, sorted.StatusAt);
        native.Column("sample_time", TimeType, latestRows, row => Batch.Times[row]);
        native.Column("ordinal", "UInt32", latestRows, sorted.OrdinalAt);
        if (sorted.HasKinds)
        {
            native.Column("kind", KindType, latestRows, row => Batch.Kinds[sorted.Order[row]]);
            native.Column("remainder", "Int16", latestRows, row => Batch.Remainders[sorted.Order[row]]);
            native.Begin("text", "String");
            foreach (int row in latestRows)
            {
                native.WriteText(Batch.ValueAt(sorted.Order[row]).Utf8);
            }
        }

        yield return output.TakeWritten();
    }

    private int CountColumns()
    {
        bool[] singleColumns = [sorted.HasStatuses, sorted.HasOrdinals, sorted.HasOccurrences, sorted.HasImports];
        return 3 + singleColumns.Count(isPresent => isPresent) + (sorted.HasKinds ? 3 : 0);
    }

    private void FindLatestRows(Month month, ulong markerSensor)
    {
        latestRows.Clear();
        ReadOnlySpan<ulong> sensors = Batch.Sensors;
        for (int row = month.First; row < month.End; row++)
        {
            bool isLastOfSensor = row + 1 == month.End || sensors[row + 1] != sensors[row];
            if (isLastOfSensor && sensors[row] != markerSensor)
            {
                latestRows.Add(row);
            }
        }
    }

    private void WriteInSortedOrder<T>(
        NativeBlockWriter native,
        string name,
        string type,
        ReadOnlySpan<T> unsorted,
        Range rows
    )
        where T : unmanaged
    {
        native.Begin(name, type);
        ReadOnlySpan<int> order = sorted.Order[rows];
        Span<T> column = native.Reserve<T>(order.Length);
        for (int row = 0; row < order.Length; row++)
        {
            column[row] = unsorted[order[row]];
        }
    }

    private static void WriteColumn<T>(
        NativeBlockWriter native,
        string name,
        string type,
        Month month,
        Func<int, T> valueAt
    )
        where T : unmanaged
    {
        native.Begin(name, type);
        Span<T> column = native.Reserve<T>(month.End - month.First);
        for (int index = 0; index < column.Length; index++)
        {
            column[index] = valueAt(month.First + index);
        }
    }

    private void WriteTexts(NativeBlockWriter native, Range rows)
    {
        native.Begin("text", "String");
        if (Batch.TextBytes == 0)
        {
            // An empty text is one byte, its length of zero.
            native.Reserve<byte>(sorted.Order[rows].Length).Clear();
            return;
        }

        foreach (int row in sorted.Order[rows])
        {
            native.WriteText(Batch.ValueAt(row).Utf8);
        }
    }
}
