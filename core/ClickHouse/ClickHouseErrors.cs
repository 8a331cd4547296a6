using System.Data.Common;
using ClickHouse.Driver;

namespace SciTS.Core.ClickHouse;

/// <summary>Tells the failures of calls to ClickHouse from faults of our own, and names its error codes.</summary>
public static class ClickHouseErrors
{
    public const int TimeoutExceeded = 159;
    public const int TooSlow = 160;
    public const int RequiredPassword = 194;
    public const int QueryIdInUse = 216;
    public const int MemoryLimitExceeded = 241;
    public const int AllConnectionTriesFailed = 279;
    public const int AllReplicasAreStale = 369;
    public const int ThrowIf = 395;
    public const int AccessDenied = 497;
    public const int AuthenticationFailed = 516;

    /// <summary>Whether this is how a call fails when the server, the network or a disk does.</summary>
    public static bool IsFailure(Exception error) =>
        error is DbException or HttpRequestException or IOException or TimeoutException;

    /// <summary>Also counts a cancellation, for calls whose token is cancelled when their time is up.</summary>
    public static bool IsFailureOrTimeout(Exception error) => IsFailure(error) || error is OperationCanceledException;

    public static bool IsLoginRefusal(Exception? error) =>
        CodeOf(error) is RequiredPassword or AccessDenied or AuthenticationFailed;

    /// <returns>Null unless the server itself reported the error.</returns>
    public static int? CodeOf(Exception? error) => (error as ClickHouseServerException)?.ErrorCode;

    /// <summary>Gives the cause of a failure as one sentence.</summary>
    public static string Describe(Exception failure)
    {
        if (failure is OperationCanceledException)
        {
            return "It does not answer in time.";
        }

        string firstLine = failure.GetBaseException().Message.Split('\n')[0];
        return firstLine.TrimEnd('.', ' ') + ".";
    }
}
