using System.Runtime.InteropServices;

namespace SciTS.ClickHouseHost;

/// <summary>
/// The table through which a loaded library calls the functions of others. Changing it does what LD_PRELOAD would,
/// without a C compiler on the user's machine. The structures are those of elf(5) and dlinfo(3), for 64 bits.
/// </summary>
internal static unsafe partial class ImportTable
{
    private const int LinkMapRequest = 2;
    private const int ReadAndWrite = 3;

    private enum Tag : long
    {
        End = 0,
        CallsSize = 2,
        Names = 5,
        Symbols = 6,
        Calls = 23,
    }

    /// <exception cref="InvalidOperationException">The library does not call that function in this way.</exception>
    public static void Replace(nint library, ReadOnlySpan<byte> function, nint replacement)
    {
        LinkMap* map;
        if (GetInfo(library, LinkMapRequest, &map) != 0)
        {
            throw new InvalidOperationException("The library's tables cannot be found.");
        }

        byte* names = (byte*)Find(map, Tag.Names);
        var symbols = (Symbol*)Find(map, Tag.Symbols);
        int count = (int)Find(map, Tag.CallsSize) / sizeof(Relocation);
        foreach (Relocation call in new ReadOnlySpan<Relocation>((void*)Find(map, Tag.Calls), count))
        {
            if (
                MemoryMarshal
                    .CreateReadOnlySpanFromNullTerminated(names + symbols[call.Symbol].Name)
                    .SequenceEqual(function)
            )
            {
                Store(map->Base + call.Offset, replacement);
                return;
            }
        }

        throw new InvalidOperationException("The library does not import the function that is to be replaced.");
    }

    private static nint Find(LinkMap* map, Tag tag)
    {
        for (DynamicEntry* entry = map->Entries; entry->Tag != Tag.End; entry++)
        {
            if (entry->Tag == tag)
            {
                return entry->Value;
            }
        }

        throw new InvalidOperationException($"The library has no table of {tag}.");
    }

    // The loader may have made the table read-only.
    private static void Store(nint address, nint value)
    {
        nint page = address & -(nint)Environment.SystemPageSize;
        if (Protect(page, Environment.SystemPageSize, ReadAndWrite) != 0)
        {
            throw new InvalidOperationException("The library's table of calls cannot be changed.");
        }

        *(nint*)address = value;
    }

    [LibraryImport("libdl.so.2", EntryPoint = "dlinfo")]
    private static partial int GetInfo(nint library, int request, LinkMap** map);

    [LibraryImport("libc", EntryPoint = "mprotect")]
    private static partial int Protect(nint address, nint length, int protection);

    [StructLayout(LayoutKind.Explicit)]
    private readonly struct LinkMap
    {
        [FieldOffset(0)]
        public readonly nint Base;

        [FieldOffset(16)]
        public readonly DynamicEntry* Entries;
    }

    private readonly record struct DynamicEntry(Tag Tag, nint Value);

    private readonly record struct Relocation(nint Offset, uint Kind, uint Symbol, nint Addend);

    private readonly record struct Symbol(uint Name, uint Attributes, nint Value, nint Size);
}
