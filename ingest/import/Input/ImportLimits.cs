namespace SciTS.Ingest.Import.Input;

/// <summary>The limits that bound an import's memory. The manual lists them.</summary>
public static class ImportLimits
{
    public const int RowCharacters = 4 << 20;

    /// <summary>A table's header and first row lie within this many lines.</summary>
    public const int HeadLines = 20_000;

    /// <summary>A table's header and first row lie within this many characters.</summary>
    public const int HeadCharacters = 2 << 20;

    public const int Sensors = 1_000_000;

    /// <summary>The total length of a file's sensor names.</summary>
    public const int NameCharacters = 128 << 20;

    /// <summary>Rows times columns. A Parquet row group is decoded as a whole.</summary>
    public const long RowGroupCells = 64 << 20;

    public const long RowGroupBytes = 1 << 30;

    /// <summary>The unpacked size, which can be a thousand times that of the file.</summary>
    public const long WorkbookBytes = 512 << 20;

    /// <summary>Rows times columns, of all sheets together.</summary>
    public const long WorkbookCells = 128 << 20;

    public const int WorkbookSheets = 1000;
}
