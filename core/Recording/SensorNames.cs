using System.IO.Hashing;
using System.Text;

namespace SciTS.Core.Recording;

public static class SensorNames
{
    /// <summary>The longest name, in bytes of UTF-8. It is InfluxDB's limit too.</summary>
    public const int MaxBytes = 65_535;

    /// <summary>The same as ClickHouse's <c>xxHash64(name)</c>.</summary>
    public static ulong IdOf(ReadOnlySpan<byte> utf8Name) => XxHash64.HashToUInt64(utf8Name);

    public static ulong IdOf(string name) => IdOf(Encoding.UTF8.GetBytes(name));
}
