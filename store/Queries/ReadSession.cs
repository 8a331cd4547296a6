using System.Data.Common;
using System.Runtime.CompilerServices;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Store.Queries;

/// <summary>One request's access to the store.</summary>
/// <param name="Notes">What the user should know besides the answer.</param>
internal sealed record ReadSession(IReadableStore Store, ClickHouseSession ClickHouse, ICollection<string> Notes)
{
    /// <summary>
    /// The last column of a statement whose rows are streamed. When ClickHouse fails after its first rows, the driver
    /// reads the error's text as more rows before it throws. No text has this byte.
    /// </summary>
    public const byte RowTerminator = 0;

    private const int RowsBetweenYields = 1024;

    /// <summary>Gives every cell of a row, with null for NULL.</summary>
    public static object?[] CellsOf(DbDataReader row, int count) =>
        [.. Enumerable.Range(0, count).Select(column => row.IsDBNull(column) ? null : row.GetValue(column))];

    /// <param name="statement">Its last column must be <see cref="RowTerminator"/>.</param>
    public async IAsyncEnumerable<object?[]> StreamAsync(
        Statement statement,
        Func<DbDataReader, object?[]> decode,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        await using DbDataReader reader = await ClickHouse.OpenAsync(statement, cancel);
        bool isIntact = true;
        for (long row = 1; await reader.ReadAsync(cancel); row++)
        {
            // The driver reads synchronously, so a long answer would keep its thread from the writes.
            if (row % RowsBetweenYields == 0)
            {
                await Task.Yield();
            }

            // After a bad row the rest is still read, so that the driver gets to throw ClickHouse's own error.
            if (reader.GetByte(reader.FieldCount - 1) != RowTerminator)
            {
                isIntact = false;
            }

            if (isIntact)
            {
                yield return decode(reader);
            }
        }

        if (!isIntact)
        {
            throw new IOException("Its rows broke off.");
        }
    }

    /// <summary>
    /// Counting first costs a statement, but lets a refusal come before the first byte of the answer.
    /// </summary>
    public async Task RefuseTooManyRowsAsync(Statement count, string remedy, CancellationToken cancel)
    {
        ulong rows = await ClickHouse.OneAsync(count, row => row.GetFieldValue<ulong>(0), cancel);
        if (rows > (ulong)Store.MaxResultRows)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The answer has more than the {Store.MaxResultRows} rows that one query may return.",
                $"{remedy} The setting 'limits.result_rows' raises the limit."
            );
        }
    }
}
