namespace SciTS.Core.Recording;

/// <summary>A source of samples that runs inside <c>scits serve</c>.</summary>
public interface ISource
{
    /// <summary>What the HTTP API calls it.</summary>
    string Name { get; }

    /// <summary>How it is now, to be written as JSON. Any thread may ask.</summary>
    object Status { get; }

    /// <summary>Records until it is cancelled. An exception ends <c>scits serve</c>.</summary>
    Task RunAsync(ILocalSink sink, CancellationToken cancel);
}

/// <summary>The spool of this process.</summary>
public interface ILocalSink : ISampleSink
{
    /// <summary>
    /// Changes when earlier announcements may reach the store late or never. A source then announces its sensors again.
    /// </summary>
    int AnnouncementRound { get; }
}
