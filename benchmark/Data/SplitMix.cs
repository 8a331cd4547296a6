using System.Numerics;
using System.Runtime.CompilerServices;

namespace SciTS.Benchmark.Data;

/// <summary>
/// The SplitMix64 generator, addressed by position. A kept database depends on it: it must never change.
/// </summary>
internal static class SplitMix
{
    private const ulong Gamma = 0x9E3779B97F4A7C15;
    private const ulong FirstFactor = 0xBF58476D1CE4E5B9;
    private const ulong SecondFactor = 0x94D049BB133111EB;

    public static ulong At(ulong stream, long position) => Mix(stream + (((ulong)position + 1) * Gamma));

    /// <summary><see cref="At"/> this position and the next ones.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Vector<ulong> From(ulong stream, long position)
    {
        var bits = Vector.CreateSequence(stream + (((ulong)position + 1) * Gamma), Gamma);
        bits = (bits ^ (bits >> 30)) * FirstFactor;
        bits = (bits ^ (bits >> 27)) * SecondFactor;
        return bits ^ (bits >> 31);
    }

    /// <summary>From 0 up to but not including 1.</summary>
    public static double Fraction(ulong bits) => (bits >> 11) / (double)(1L << 53);

    /// <summary>A one-to-one scramble in which every input bit reaches every output bit.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ulong Mix(ulong bits)
    {
        bits = (bits ^ (bits >> 30)) * FirstFactor;
        bits = (bits ^ (bits >> 27)) * SecondFactor;
        return bits ^ (bits >> 31);
    }
}
