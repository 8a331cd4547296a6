using System.Security.Cryptography;

namespace SciTS.Ingest.Spool;

/// <summary>
/// A file to delete when something else has filled the disk, so that the ledger can still be written and the spool
/// drained.
/// </summary>
internal sealed class ReservedSpace(IDisk disk)
{
    private const string FileName = "ballast";
    private const int Bytes = 16 << 10;

    private bool isReserved = disk.Has(FileName);

    public void WriteEvenIfFull(Action write)
    {
        try
        {
            write();
        }
        catch (IOException error) when (isReserved && Disk.IsFull(error))
        {
            isReserved = false;
            disk.Delete(FileName);
            write();
        }
    }

    /// <summary>Reserves the space again, once the disk has plenty.</summary>
    public void Restore()
    {
        if (!isReserved && disk.Space().Free > 64 * Bytes)
        {
            // The bytes are random, because some file systems compress.
            isReserved = disk.TryReplace(FileName, [RandomNumberGenerator.GetBytes(Bytes)]);
        }
    }
}
