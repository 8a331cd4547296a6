using Microsoft.Extensions.Logging;

namespace SciTS.Core;

/// <summary>
/// Puts the name of a shard or a server before each message, where one logger serves several of them.
/// </summary>
public sealed class PrefixLogger(ILogger inner, string prefix) : ILogger
{
    public IDisposable? BeginScope<TState>(TState state)
        where TState : notnull => inner.BeginScope(state);

    public bool IsEnabled(LogLevel logLevel) => inner.IsEnabled(logLevel);

    public void Log<TState>(
        LogLevel logLevel,
        EventId eventId,
        TState state,
        Exception? exception,
        Func<TState, Exception?, string> formatter
    ) => inner.Log(logLevel, eventId, state, exception, (values, error) => $"{prefix}: {formatter(values, error)}");
}
