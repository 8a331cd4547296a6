using System.IO.Hashing;
using System.Runtime.InteropServices;
using System.Text;

namespace SciTS.Core.Recording;

/// <summary>A sensor's id, and a second hash of its name that tells two names with one id apart.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 4)]
public readonly record struct SensorKey(ulong Id, uint Check)
{
    public static SensorKey Of(ReadOnlySpan<byte> name) =>
        new(SensorNames.IdOf(name), (uint)XxHash3.HashToUInt64(name));

    public static SensorKey Of(string name) => Of(Encoding.UTF8.GetBytes(name));
}
