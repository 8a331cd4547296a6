using System.Collections;
using System.Collections.Concurrent;
using Microsoft.Extensions.Logging;
using SciTS.Server.Hosting;

namespace SciTS.TestSupport;

/// <summary>A logger that keeps each message's text, for a test to look through.</summary>
public sealed class CapturedLog : ILogger, IEnumerable<string>
{
    private readonly ConcurrentQueue<string> lines = [];

    public CapturedLog() => Factory = ServerLogging.CreateFactory(logging => logging.AddProvider(new Provider(this)));

    /// <summary>All of its loggers write here.</summary>
    public ILoggerFactory Factory { get; }

    public void Clear() => lines.Clear();

    public IDisposable? BeginScope<TState>(TState state)
        where TState : notnull => null;

    public bool IsEnabled(LogLevel logLevel) => true;

    public void Log<TState>(
        LogLevel logLevel,
        EventId eventId,
        TState state,
        Exception? exception,
        Func<TState, Exception?, string> formatter
    ) => lines.Enqueue($"{formatter(state, exception)} {exception}".TrimEnd());

    public IEnumerator<string> GetEnumerator() => lines.GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    public override string ToString() => string.Join('\n', lines);

    private sealed class Provider(ILogger logger) : ILoggerProvider
    {
        public ILogger CreateLogger(string categoryName) => logger;

        public void Dispose() { }
    }
}
