namespace SciTS.Ingest.Import.Tables;

/// <summary>Where a text's table begins, and how its cells are separated.</summary>
/// <param name="HeaderLine">0 if the table has no header.</param>
/// <param name="LastLine">The last line before the rows.</param>
/// <param name="Shapes">Of the first row's cells, one for each heading.</param>
/// <param name="Preamble">The lines up to <paramref name="LastLine"/>, which files that were joined repeat.</param>
internal sealed record TableHead(
    char Separator,
    long HeaderLine,
    long LastLine,
    string[] Headings,
    string[] Units,
    Shape[] Shapes,
    HashSet<string> Preamble
)
{
    /// <summary>A Campbell Scientific logger's table.</summary>
    public bool IsToa5 { get; init; }

    public string[] FirstRow { get; init; } = [];
}
