namespace SciTS.Ingest.Import.Text;

/// <summary>Whether the quotes of a row are well formed.</summary>
internal enum Quoting
{
    Fine,

    /// <summary>A quoted cell has no closing quote.</summary>
    Unclosed,

    /// <summary>A cell goes on after its closing quote.</summary>
    Stray,
}
