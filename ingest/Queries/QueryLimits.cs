namespace SciTS.Ingest.Queries;

/// <summary>
/// The fixed limits of reading, which keep the server's memory small. Those on rows and time are in the settings.
/// </summary>
internal static class QueryLimits
{
    public const int Sensors = 250_000;

    /// <summary>Of the names of one query's sensors, together.</summary>
    public const int NameCharacters = 16 << 20;

    /// <summary>Of a JSON body.</summary>
    public const int BodyBytes = 16 << 20;

    /// <summary>Each costs a statement. Plain names cost none, and do not count.</summary>
    public const int Globs = 1000;

    public const int GlobCharacters = 4096;

    /// <summary>The lines of one plot.</summary>
    public const int PlottedSensors = 100;

    public const int AtOnce = 4;

    public static readonly TimeSpan WaitForTurn = TimeSpan.FromSeconds(30);
}
