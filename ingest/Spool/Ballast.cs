using System.Security.Cryptography;

namespace SciTS.Ingest.Spool;

/// <summary>
/// A file to delete when something else has filled the disk, so that the ledger can still be written and the spool
/// drained.
/// </summary>
internal sealed class Ballast(IDisk disk)
{
    private const string FileName = "ballast";
    private const int Bytes = 16 << 10;

    private bool isThere = disk.List().Contains(FileName);

    public void Spending(Action write)
    {
        try
        {
            write();
        }
        catch (IOException error) when (isThere && error.HResult is Disk.NoSpace or Disk.OverQuota)
        {
            isThere = false;
            disk.Delete(FileName);
            write();
        }
    }

    public void Restore()
    {
        try
        {
            if (!isThere && disk.Space().Free > 64 * Bytes)
            {
                // Random, because some file systems compress.
                disk.Replace(FileName, [RandomNumberGenerator.GetBytes(Bytes)]);
                isThere = true;
            }
        }
        catch (IOException)
        {
            disk.Delete(FileName + WholeFiles.DraftSuffix);
        }
    }
}
