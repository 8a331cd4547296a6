using System.Data.Common;
using System.Runtime.CompilerServices;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Queries;

/// <summary>One request's access to the store.</summary>
/// <param name="Notes">What the user should know beside the answer. It is sent before the first row.</param>
internal sealed record Reading(IReadableStore Store, ClickHouseSession Session, ICollection<string> Notes)
{
    private const int RowsInTurn = 1024;

    public SensorFinder Sensors { get; } = new(Store, Session, Notes);

    /// <param name="statement">Its last column is <see cref="Sql.RowMark"/>.</param>
    public async IAsyncEnumerable<T> StreamAsync<T>(
        Statement statement,
        Func<DbDataReader, T> decode,
        [EnumeratorCancellation] CancellationToken cancel
    )
    {
        await using DbDataReader reader = await Session.OpenAsync(statement, cancel);
        bool intact = true;
        for (long row = 1; await reader.ReadAsync(cancel); row++)
        {
            // The driver reads synchronously, so a long answer would keep its thread from the writes.
            if (row % RowsInTurn == 0)
            {
                await Task.Yield();
            }

            intact &= reader.GetByte(reader.FieldCount - 1) == Sql.RowMark;
            if (intact)
            {
                yield return decode(reader);
            }
        }

        if (!intact)
        {
            throw new IOException("Its rows broke off.");
        }
    }

    /// <summary>Counting first costs a statement, but lets a refusal come before the first byte.</summary>
    /// <param name="count">Is given the number at which it may stop counting.</param>
    public async Task RefuseTooManyRowsAsync(Func<long, Statement> count, string remedy, CancellationToken cancel)
    {
        if (
            await Session.OneAsync(count(Store.ResultRows + 1), row => (long)row.GetFieldValue<ulong>(0), cancel)
            > Store.ResultRows
        )
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The answer has more than the {Store.ResultRows} rows that one query may return.",
                $"{remedy} The setting 'limits.result_rows' raises the limit."
            );
        }
    }
}
