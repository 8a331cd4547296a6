namespace SciTS.Ingest.Import;

/// <summary>What keeps an import's memory bounded. The manual states these.</summary>
internal static class ImportLimits
{
    public const int RowCharacters = 4 << 20;

    /// <summary>A table's header and first row lie within this many lines.</summary>
    public const int HeadLines = 500;

    public const int Sensors = 1_000_000;

    /// <summary>Of the names of a file's sensors, together.</summary>
    public const int NameCharacters = 128 << 20;

    /// <summary>Rows times columns. A Parquet row group is decoded as a whole.</summary>
    public const long RowGroupCells = 64 << 20;

    public const long RowGroupBytes = 1 << 30;
}
