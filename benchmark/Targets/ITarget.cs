using SciTS.Benchmark.Data;
using SciTS.Benchmark.Results;
using SciTS.Core;
using SciTS.Core.Questions;

namespace SciTS.Benchmark.Targets;

/// <summary>
/// The adapter for one database server. Database names are checked by <see cref="DatabaseNames"/> before they get here,
/// and everything else in a statement is a number. Any exception is a failed operation. Each adapter has a static
/// property <c>Kinds</c>, by which <see cref="TargetKind.All"/> finds it.
/// </summary>
internal interface ITarget : IDisposable
{
    /// <summary>Logs in and reads the version and settings. It comes before any other call.</summary>
    Task<ServerFacts> DescribeAsync(CancellationToken cancel);

    /// <summary>Adds what a server shows only inside one of our databases.</summary>
    Task<ServerFacts> DescribeDatabaseAsync(ServerFacts server, string database, CancellationToken cancel) =>
        Task.FromResult(server);

    Task<IReadOnlyList<string>> ListDatabasesAsync(CancellationToken cancel);

    /// <summary>Makes a database with the empty table <c>sensor_data</c>.</summary>
    Task CreateAsync(Table table, CancellationToken cancel);

    /// <summary>Does nothing if it is not there.</summary>
    Task DropAsync(string database, CancellationToken cancel);

    /// <summary>Only a kept database has a mark, so a kind without databases needs neither this nor the next.</summary>
    /// <param name="mark">Has no quotes and no backslashes.</param>
    Task WriteMarkAsync(string database, string mark, CancellationToken cancel) =>
        throw new NotSupportedException("It keeps no database.");

    Task<string?> ReadMarkAsync(string database, CancellationToken cancel) => Task.FromResult<string?>(null);

    /// <summary>Connects, so that no timed batch has to.</summary>
    Task<IBatchWriter> OpenWriterAsync(Table table, CancellationToken cancel);

    Task<IQuestionReader> OpenReaderAsync(string database, CancellationToken cancel);

    /// <summary>
    /// Reads every stored row, in any order. Each of its values goes by its <see cref="Dataset.SeriesOf"/>.
    /// </summary>
    /// <param name="loaded">Gives the values a row, and a hint for cutting the scan into slices.</param>
    Task ScanAsync(string database, Dataset loaded, RowHandler onRow, CancellationToken cancel);

    /// <summary>
    /// Lets the server finish the work that a load left, as it would have on a table that is days old.
    /// </summary>
    /// <returns>The bytes on disk, if the server tells them.</returns>
    Task<long?> SettleAsync(string database, CancellationToken cancel);
}

internal delegate void RowHandler(long time, ulong sensor, double value);

/// <summary>One client's connection. A batch's latency is the time for both calls.</summary>
internal interface IBatchWriter : IAsyncDisposable
{
    /// <summary>
    /// Turns the batch, laid out as <see cref="Dataset.Fill"/> says, into the bytes to send. The caller may then reuse
    /// it.
    /// </summary>
    void Encode(SampleBatch batch);

    /// <summary>Returns when the server has acknowledged the bytes.</summary>
    Task SendAsync(CancellationToken cancel);
}

internal interface IQuestionReader : IAsyncDisposable
{
    /// <summary>Writes the query, sends it, and decodes every row of the answer, in order.</summary>
    Task<List<AnswerRow>> AskAsync(Question question, CancellationToken cancel);
}
