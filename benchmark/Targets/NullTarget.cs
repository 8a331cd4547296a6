using System.Buffers;
using SciTS.Benchmark.Data;
using SciTS.Benchmark.Results;
using SciTS.Core;

namespace SciTS.Benchmark.Targets;

/// <summary>Encodes each batch as for ClickHouse and sends it nowhere. Its rate is the harness's own ceiling.</summary>
internal sealed class NullTarget : ITarget
{
    public static TargetKind Kind { get; } =
        new("null", Service: null, (_, _) => new NullTarget()) { Stores = false, PublishedName = "DummyDB" };

    public Task<ServerFacts> DescribeAsync(CancellationToken cancel) =>
        Task.FromResult(
            new ServerFacts("no database", "Native blocks, encoded and dropped", "none")
            {
                Durability = new(null, "Nothing is stored."),
            }
        );

    public Task<IReadOnlyList<string>> ListDatabasesAsync(CancellationToken cancel) =>
        Task.FromResult<IReadOnlyList<string>>([]);

    public Task CreateAsync(Table table, CancellationToken cancel) => Task.CompletedTask;

    public Task DropAsync(string database, CancellationToken cancel) => Task.CompletedTask;

    public Task<IBatchWriter> OpenWriterAsync(Table table, CancellationToken cancel) =>
        Task.FromResult<IBatchWriter>(new Writer(table.Values));

    public Task<IQuestionReader> OpenReaderAsync(string database, CancellationToken cancel) => throw StoresNothing();

    public Task ScanAsync(string database, Dataset loaded, RowHandler onRow, CancellationToken cancel) =>
        throw StoresNothing();

    public Task<long?> SettleAsync(string database, CancellationToken cancel) => throw StoresNothing();

    public void Dispose() { }

    private static NotSupportedException StoresNothing() => new("The null target stores nothing.");

    private sealed class Writer(int values) : IBatchWriter
    {
        private readonly ArrayBufferWriter<byte> block = new();

        public void Encode(SampleBatch batch) => ClickHouseTarget.Encode(batch, block, values);

        public Task SendAsync(CancellationToken cancel) => Task.CompletedTask;

        public ValueTask DisposeAsync() => ValueTask.CompletedTask;
    }
}
