using Microsoft.Extensions.Logging;
using SciTS.Core;

namespace SciTS.Cli;

/// <summary>Shows a server's log as plain lines on the terminal, for the demo.</summary>
internal sealed class TerminalLogger(IDisplay display) : ILogger, ILoggerProvider
{
    public ILogger CreateLogger(string categoryName) => this;

    public IDisposable? BeginScope<TState>(TState state)
        where TState : notnull => null;

    public bool IsEnabled(LogLevel logLevel) => true;

    public void Log<TState>(
        LogLevel logLevel,
        EventId eventId,
        TState state,
        Exception? exception,
        Func<TState, Exception?, string> formatter
    ) => display.Say($"{formatter(state, exception)} {exception}".TrimEnd());

    public void Dispose() { }
}
