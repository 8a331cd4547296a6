using System.Globalization;
using System.Runtime.InteropServices;
using SciTS.Core;

namespace SciTS.Services.Processes;

/// <summary>The user "nobody", for programs that refuse to run as root.</summary>
internal static partial class Unprivileged
{
    private const uint Nobody = 65534;
    private const int DacReadSearchBit = 2;

    /// <summary>
    /// Options of setpriv(1) that switch to this user. It keeps one capability, to reach the cache and its data below
    /// root's closed home. Containers often lack the narrow one and have the wider.
    /// </summary>
    public static string[] SetprivOptions()
    {
        string bounding = File.ReadLines("/proc/self/status")
            .First(line => line.StartsWith("CapBnd:", StringComparison.Ordinal));
        ulong allowed = ulong.Parse(
            bounding["CapBnd:".Length..].Trim(),
            NumberStyles.HexNumber,
            CultureInfo.InvariantCulture
        );
        string capability = ((allowed >> DacReadSearchBit) & 1) == 1 ? "dac_read_search" : "dac_override";
        return
        [
            $"--reuid={Nobody}",
            $"--regid={Nobody}",
            "--clear-groups",
            "--no-new-privs",
            "--securebits=+no_setuid_fixup",
            $"--inh-caps=+{capability}",
            $"--ambient-caps=+{capability}",
        ];
    }

    /// <summary>Hands a folder to this user, if we are root.</summary>
    public static void Give(string folder)
    {
        if (Environment.IsPrivilegedProcess && ChangeOwner(folder, Nobody, Nobody) != 0)
        {
            throw new RunException(
                $"{folder} cannot be handed to the user 'nobody': {Marshal.GetLastPInvokeErrorMessage()}.",
                "Run SciTS as an ordinary user, or choose another --data-dir."
            );
        }
    }

    [LibraryImport("libc", EntryPoint = "lchown", StringMarshalling = StringMarshalling.Utf8, SetLastError = true)]
    private static partial int ChangeOwner(string path, uint user, uint group);
}
