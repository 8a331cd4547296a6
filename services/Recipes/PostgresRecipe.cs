using Npgsql;
using SciTS.Core.Files;
using SciTS.Core.Servers;
using SciTS.Services.Processes;

namespace SciTS.Services.Recipes;

/// <summary>
/// PostgreSQL 17, alone or with TimescaleDB. Both get the same tuning, by the rules of pgtune and timescaledb-tune.
/// </summary>
internal sealed class PostgresRecipe(bool timescale) : Recipe
{
    private const int MaxConnections = 300;
    private const int TimescaleWorkers = 16;

    public override string Name => timescale ? "timescaledb" : "postgresql";

    // The "fast" shutdown, which does not wait for clients to leave.
    public override Signal StopSignal => Signal.Interrupt;

    public override ServerAddress Address(ServerContext context) =>
        new()
        {
            Endpoint = new Uri($"postgresql://{Loopback}:{context.Port}/postgres"),
            User = User,
            Password = context.Password,
        };

    public override async Task<ProcessSpec> PrepareAsync(ServerContext context, Func<ProcessSpec, Task> run)
    {
        string data = context.PathOf("data");
        if (!Directory.Exists(data))
        {
            await InitialiseAsync(context, data, run);
        }

        File.WriteAllText(
            Path.Combine(data, "postgresql.conf"),
            $"""
            listen_addresses = '{Loopback}'
            port = {context.Port}
            unix_socket_directories = ''
            max_connections = {MaxConnections}
            {Tuning(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes >> 20, Environment.ProcessorCount)}
            {(timescale ? TimescaleSettings : "")}

            """
        );
        return Program(context, "postgres", "-D", data);
    }

    public override async Task ProbeAsync(ServerContext context, CancellationToken cancel)
    {
        var login = new NpgsqlConnectionStringBuilder
        {
            Host = Loopback,
            Port = context.Port,
            Database = "postgres",
            Username = User,
            Password = context.Password,
            Pooling = false,
            SslMode = SslMode.Disable,
            GssEncryptionMode = GssEncryptionMode.Disable,
        };
        await using var connection = new NpgsqlConnection(login.ConnectionString);
        await connection.OpenAsync(cancel);
    }

    private static string TimescaleSettings =>
        $"""
            shared_preload_libraries = 'timescaledb'
            timescaledb.telemetry_level = off
            timescaledb.max_background_workers = {TimescaleWorkers}
            max_locks_per_transaction = 256
            """;

    private static string Tuning(long memoryMiB, int cores) =>
        $"""
            shared_buffers = {memoryMiB / 4}MB
            effective_cache_size = {memoryMiB * 3 / 4}MB
            maintenance_work_mem = {Math.Min(memoryMiB / 16, 2047)}MB
            work_mem = {Math.Clamp(memoryMiB / 256 / cores, 4, 256)}MB
            wal_buffers = 16MB
            min_wal_size = 1GB
            max_wal_size = 4GB
            checkpoint_completion_target = 0.9
            random_page_cost = 1.1
            effective_io_concurrency = 200
            max_worker_processes = {TimescaleWorkers + cores + 3}
            max_parallel_workers = {cores}
            max_parallel_workers_per_gather = {(cores + 1) / 2}
            jit = off
            """;

    // Works in a draft folder, so that a start that is cut off leaves no half-made cluster.
    private static async Task InitialiseAsync(ServerContext context, string data, Func<ProcessSpec, Task> run)
    {
        string draft = data + ".new";
        if (Directory.Exists(draft))
        {
            Directory.Delete(draft, recursive: true);
        }

        Directory.CreateDirectory(draft);
        Unprivileged.Give(draft);
        string passwordFile = context.PathOf("password");
        DurableFile.Write(passwordFile, context.Password, secret: true);
        await run(
            Program(
                context,
                "initdb",
                "-D",
                draft,
                $"--username={User}",
                $"--pwfile={passwordFile}",
                "--auth=scram-sha-256",
                "--locale=C",
                "--encoding=UTF8",
                "--no-instructions"
            )
        );
        File.Delete(passwordFile);
        Directory.Move(draft, data);
    }

    private static ProcessSpec Program(ServerContext context, string name, params string[] arguments) =>
        new(Path.Combine(context.Programs, "usr/lib/postgresql/17/bin", name), arguments)
        {
            RefusesRoot = true,
            AbortSignal = Signal.Quit,
        };
}
