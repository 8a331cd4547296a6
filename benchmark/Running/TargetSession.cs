using SciTS.Benchmark.Targets;
using SciTS.Core;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Running;

/// <summary>
/// An adapter with a time limit on every call, so that a server that hangs fails only its own measurements.
/// </summary>
/// <param name="server">Null unless it was started for this run.</param>
internal sealed class TargetSession(TargetChoice choice, ITarget target, IManagedServer? server, TimeSpan timeout)
    : IDisposable
{
    private const int LongestExplanation = 500;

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
    public string? Lost { get; private set; }

    /// <summary>Closes a connection, without waiting for one that hangs.</summary>
    public static async Task CloseAsync(IAsyncDisposable? connection) =>
        await Task.Run(async () => await (connection?.DisposeAsync() ?? default))
            .WaitAsync(CloseLimit)
            .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);

    /// <summary>For a batch, a query, or anything as small.</summary>
    /// <exception cref="TimeoutException">It took longer than the workload allows.</exception>
    public Task WithinAsync(Func<CancellationToken, Task> call, CancellationToken cancel) =>
        WithinAsync(timeout, call, cancel);

    public Task<T> WithinAsync<T>(Func<CancellationToken, Task<T>> call, CancellationToken cancel) =>
        WithinAsync(timeout, call, cancel);

    /// <summary>
    /// For logging in, which no live server takes long over, and which a short timeout must leave time for.
    /// </summary>
    public static Task<T> LoginAsync<T>(Func<CancellationToken, Task<T>> call, CancellationToken cancel) =>
        WithinAsync(LoginLimit, call, cancel);

    /// <summary>
    /// For work that grows with a table. It may take long, as long as the server still answers others.
    /// </summary>
    public async Task PatientlyAsync(long rows, Func<CancellationToken, Task> call, CancellationToken cancel)
    {
        using var giveUp = CancellationTokenSource.CreateLinkedTokenSource(cancel);
        TimeSpan limit =
            LoginLimit
            + timeout
            + TimeSpan.FromSeconds(Math.Min(rows / SlowestRowsPerSecond, TimeSpan.FromDays(30).TotalSeconds));
        Task work = WithinAsync(limit, call, giveUp.Token);
        while (true)
        {
            await work.WaitAsync(probeLimit, CancellationToken.None)
                .ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
            if (work.IsCompleted)
            {
                await work;
                return;
            }

            if (!await AnswersAsync(cancel))
            {
                await giveUp.CancelAsync();
                throw new TimeoutException("The server stopped answering.");
            }
        }
    }

    /// <summary>Finds out, after a failure, whether it is worth going on.</summary>
    public async Task<bool> AnswersAsync(CancellationToken cancel)
    {
        try
        {
            if (Lost is null)
            {
                await WithinAsync(probeLimit, Target.ListDatabasesAsync, cancel);
            }
        }
        catch (Exception error) when (!cancel.IsCancellationRequested)
        {
            Lost =
                $"The server no longer answers: {Explain(error)}"
                + (Server?.LogTail() is { Length: > 0 } log ? $"\nIts log ends:\n{log}" : "");
        }

        return Lost is null;
    }

    /// <summary>An error and its causes on one line, without the password.</summary>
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
            text += text.Contains(message, StringComparison.Ordinal) ? "" : $"{(text.Length > 0 ? ": " : "")}{message}";
        }

        if ((Server?.Address ?? Choice.Address)?.Password is { Length: > 3 } password)
        {
            text = text.Replace(password, "***", StringComparison.Ordinal);
        }

        return string.Concat(text.Take(LongestExplanation).Select(letter => char.IsControl(letter) ? ' ' : letter))
            + ".";
    }

    public void Dispose() => Target.Dispose();

    private static async Task<T> WithinAsync<T>(
        TimeSpan limit,
        Func<CancellationToken, Task<T>> call,
        CancellationToken cancel
    )
    {
        Task<T>? work = null;
        await WithinAsync(limit, Task (token) => work = call(token), cancel);
        return await work!;
    }

    // Not every wait in a driver heeds its token, so the call is also abandoned.
    private static async Task WithinAsync(TimeSpan limit, Func<CancellationToken, Task> call, CancellationToken cancel)
    {
        cancel.ThrowIfCancellationRequested();
        var driver = new CancellationTokenSource();
        Task work = call(driver.Token);
        await work.WaitAsync(limit, cancel).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        if (!work.IsCompleted)
        {
            // Not by a timer: Npgsql's handler can throw, which there would end the process.
            _ = driver.CancelAsync();
            cancel.ThrowIfCancellationRequested();
            throw new TimeoutException($"No answer within {Durations.Format(limit)}.");
        }

        await work;
    }
}
