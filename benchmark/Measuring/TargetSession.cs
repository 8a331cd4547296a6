using SciTS.Benchmark.Planning;
using SciTS.Benchmark.Targets;
using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Measuring;

/// <summary>
/// An adapter with a time limit on every call, so that a server that hangs fails only its own measurements.
/// </summary>
/// <param name="server">Null unless it was started for this run.</param>
internal sealed class TargetSession(TargetChoice choice, ITarget target, IManagedServer? server, TimeSpan timeout)
    : IDisposable
{
    private const int MaxExplanation = 500;

    // The slowest rate at which a live server is expected to scan, vacuum or drop its rows.
    private const int SlowestRowsPerSecond = 5000;

    private static readonly TimeSpan CloseLimit = TimeSpan.FromSeconds(2);
    private static readonly TimeSpan LoginLimit = TimeSpan.FromSeconds(20);

    // A probe may have to log in, so it cannot follow a very short timeout.
    private readonly TimeSpan probeLimit = TimeSpan.FromSeconds(Math.Clamp(timeout.TotalSeconds, 5, 60));

    public TargetChoice Choice { get; } = choice;

    public ITarget Target { get; } = target;

    public IManagedServer? Server { get; } = server;

    /// <summary>Why the server was given up. Null while it answers.</summary>
    public string? LostReason { get; private set; }

    /// <summary>Closes a connection, without waiting for one that hangs.</summary>
    public static async Task CloseAsync(IAsyncDisposable? connection)
    {
        if (connection is null)
        {
            return;
        }

        Task closing = Task.Run(async () => await connection.DisposeAsync());
        await closing.WaitAsync(CloseLimit).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
    }

    public Task<IBatchWriter> OpenWriterAsync(Table table, CancellationToken cancel) =>
        LoginAsync(limit => Target.OpenWriterAsync(table, limit), cancel);

    public Task CreateAsync(Table table, CancellationToken cancel) =>
        WhileAliveAsync(rows: 0, limit => Target.CreateAsync(table, limit), cancel);

    /// <param name="rows">The size of the database, which the time limit grows with.</param>
    public Task DropAsync(string database, long rows, CancellationToken cancel) =>
        WhileAliveAsync(rows, limit => Target.DropAsync(database, limit), cancel);

    public Task WriteLabelAsync(string database, DatabaseLabel label, CancellationToken cancel) =>
        WhileAliveAsync(rows: 0, limit => Target.WriteLabelAsync(database, label.ToString(), limit), cancel);

    /// <returns>Null if there is no such database.</returns>
    /// <exception cref="InputException">There is one, and the benchmark did not make it.</exception>
    public async Task<DatabaseLabel?> ReadLabelAsync(string database, CancellationToken cancel)
    {
        IReadOnlyList<string> databases = await LoginAsync(Target.ListDatabasesAsync, cancel);
        if (!databases.Contains(database))
        {
            return null;
        }

        string? text = await LoginAsync(limit => Target.ReadLabelAsync(database, limit), cancel);
        return DatabaseLabel.Parse(text)
            ?? throw new InputException(
                $"The database {database} on {Choice.Name} has no mark of this benchmark, "
                    + "so it is neither read nor replaced.",
                "Choose another name with --database, and fill it with 'populate' or --keep."
            );
    }

    /// <summary>Makes a small call, such as a batch or a query, within the workload's timeout.</summary>
    /// <exception cref="TimeoutException">It took longer than the workload allows.</exception>
    public Task WithTimeoutAsync(Func<CancellationToken, Task> call, CancellationToken cancel) =>
        WithTimeoutAsync(timeout, call, cancel);

    public Task<T> WithTimeoutAsync<T>(Func<CancellationToken, Task<T>> call, CancellationToken cancel) =>
        WithTimeoutAsync(timeout, call, cancel);

    /// <summary>
    /// Makes a call that logs in. It has a fixed limit, because the workload's timeout may be too short for a login.
    /// </summary>
    public static Task<T> LoginAsync<T>(Func<CancellationToken, Task<T>> call, CancellationToken cancel) =>
        WithTimeoutAsync(LoginLimit, call, cancel);

    /// <summary>
    /// Makes a call whose work grows with a table. It may take long, provided that the server still answers other
    /// calls.
    /// </summary>
    public async Task WhileAliveAsync(long rows, Func<CancellationToken, Task> call, CancellationToken cancel)
    {
        using var giveUp = CancellationTokenSource.CreateLinkedTokenSource(cancel);
        TimeSpan limit =
            LoginLimit
            + timeout
            + TimeSpan.FromSeconds(Math.Min(rows / SlowestRowsPerSecond, TimeSpan.FromDays(30).TotalSeconds));
        Task work = WithTimeoutAsync(limit, call, giveUp.Token);
        while (true)
        {
            await work.WaitAsync(probeLimit, CancellationToken.None)
                .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            if (work.IsCompleted)
            {
                await work;
                return;
            }

            if (!await IsAliveAsync(cancel))
            {
                await giveUp.CancelAsync();
                throw new TimeoutException("The server stopped answering.");
            }
        }
    }

    /// <summary>Probes the server, and gives it up for good if it does not answer.</summary>
    public async Task<bool> IsAliveAsync(CancellationToken cancel)
    {
        try
        {
            if (LostReason is null)
            {
                await WithTimeoutAsync(probeLimit, Target.ListDatabasesAsync, cancel);
            }
        }
        catch (Exception error) when (!cancel.IsCancellationRequested)
        {
            LostReason = $"The server no longer answers: {Explain(error)}";
            if (Server?.LogTail() is { Length: > 0 } log)
            {
                LostReason += $"\nIts log ends:\n{log}";
            }
        }

        return LostReason is null;
    }

    /// <summary>Describes an error and its causes on one line, without the password.</summary>
    public string Explain(Exception error)
    {
        string text = "";
        for (Exception? cause = error; cause is not null; cause = cause.InnerException)
        {
            string message = cause
                .Message.ReplaceLineEndings(" ")
                .Replace(", see inner exception", "", StringComparison.Ordinal)
                .Trim()
                .TrimEnd('.');
            if (!text.Contains(message, StringComparison.Ordinal))
            {
                text = text.Length == 0 ? message : $"{text}: {message}";
            }
        }

        if ((Server?.Address ?? Choice.Address)?.Password is { Length: > 3 } password)
        {
            text = text.Replace(password, "***", StringComparison.Ordinal);
        }

        return string.Concat(text.Take(MaxExplanation).Select(letter => char.IsControl(letter) ? ' ' : letter)) + ".";
    }

    public void Dispose() => Target.Dispose();

    private static async Task<T> WithTimeoutAsync<T>(
        TimeSpan limit,
        Func<CancellationToken, Task<T>> call,
        CancellationToken cancel
    )
    {
        Task<T>? work = null;
        await WithTimeoutAsync(limit, Task (token) => work = call(token), cancel);
        return await work!;
    }

    // A driver does not always heed its token, so a call that is too late is abandoned as well as cancelled.
    private static async Task WithTimeoutAsync(
        TimeSpan limit,
        Func<CancellationToken, Task> call,
        CancellationToken cancel
    )
    {
        cancel.ThrowIfCancellationRequested();
        var driver = new CancellationTokenSource();
        Task work = call(driver.Token);
        await work.WaitAsync(limit, cancel).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        if (!work.IsCompleted)
        {
            // CancelAfter is not used, because Npgsql's handler can throw, and on a timer's thread that would end the
            // process.
            _ = driver.CancelAsync();
            cancel.ThrowIfCancellationRequested();
            throw new TimeoutException($"No answer within {Durations.Format(limit)}.");
        }

        await work;
    }
}
