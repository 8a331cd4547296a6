namespace SciTS.Ingest.Import;

/// <summary>What keeps an import's memory bounded. The manual states these.</summary>
public static class ImportLimits
{
    public const int RowCharacters = 4 << 20;

    /// <summary>A table's header and first row lie within this many lines.</summary>
    public const int HeadLines = 20_000;

    /// <summary>And within this many characters.</summary>
    public const int HeadCharacters = 2 << 20;

    public const int Sensors = 1_000_000;

    /// <summary>Of the names of a file's sensors, together.</summary>
    public const int NameCharacters = 128 << 20;

    /// <summary>Rows times columns. A Parquet row group is decoded as a whole.</summary>
    public const long RowGroupCells = 64 << 20;

    public const long RowGroupBytes = 1 << 30;

    /// <summary>Unpacked. A zip archive can be a thousand times its file's size.</summary>
    public const long WorkbookBytes = 512 << 20;

    /// <summary>Rows times columns, of all sheets together.</summary>
    public const long WorkbookCells = 128 << 20;

    public const int WorkbookSheets = 1000;
}
