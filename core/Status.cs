namespace SciTS.Core;

/// <summary>OPC UA status codes. The top two bits are the severity, and the others give details.</summary>
public static class Status
{
    public const uint Good = 0;
    public const uint Uncertain = 0x4000_0000;
    public const uint Bad = 0x8000_0000;

    public static bool IsGood(uint status) => status < Uncertain;
}
