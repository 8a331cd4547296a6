using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics.X86;

namespace SciTS.Ingest;

internal static class Cache
{
    /// <summary>How many steps of a loop it takes for memory to arrive.</summary>
    public const int LookAhead = 16;

    /// <summary>Asks the processor for memory that will be needed soon, where it can be asked.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static unsafe void Prefetch<T>(ref T place)
    {
        if (Sse.IsSupported)
        {
            Sse.Prefetch0(Unsafe.AsPointer(ref place));
        }
    }
}
