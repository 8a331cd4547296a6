using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics.X86;

namespace SciTS.Core.Buffers;

/// <summary>Asks the processor to load memory that a loop will need soon. It does nothing on Arm.</summary>
public static class Prefetcher
{
    /// <summary>The number of iterations that it takes for the memory to arrive.</summary>
    public const int LookAhead = 16;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static unsafe void Prefetch<T>(ref T location)
    {
        if (Sse.IsSupported)
        {
            Sse.Prefetch0(Unsafe.AsPointer(ref location));
        }
    }
}
