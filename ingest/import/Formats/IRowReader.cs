using SciTS.Ingest.Import.Reading;

namespace SciTS.Ingest.Import.Formats;

/// <summary>
/// Reads one file format. For each row, a reader adds the samples to its <see cref="ReadContext"/> and then keeps or
/// rejects the row. <see cref="FileFormats"/> lists the readers.
/// </summary>
internal interface IRowReader : IDisposable
{
    /// <returns>False at the end of the file.</returns>
    bool ReadRow();
}
