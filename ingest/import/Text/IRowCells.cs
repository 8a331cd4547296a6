namespace SciTS.Ingest.Import.Text;

/// <summary>The current row of a table, as text.</summary>
internal interface IRowCells
{
    ReadOnlySpan<char> this[int column] { get; }
}
