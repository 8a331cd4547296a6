using System.Runtime.InteropServices;

namespace SciTS.OpcUa.Protocol;

/// <summary>The functions of <c>native/client.h</c>.</summary>
internal static unsafe partial class NativeClient
{
    private const string Library = "libscitsopcua.so";

    static NativeClient() =>
        NativeLibrary.SetDllImportResolver(typeof(NativeClient).Assembly, (name, _, _) =>
            name == Library ? NativeLibrary.Load(NativeParts.PathOf(Library)) : 0
        );

    [LibraryImport(Library, EntryPoint = "scits_ua_open")]
    public static partial uint Open(
        in Options options,
        delegate* unmanaged<nint, uint, uint, byte*, nuint, void> onReply,
        nint context,
        out nint client
    );

    [LibraryImport(Library, EntryPoint = "scits_ua_run")]
    public static partial uint Run(nint client, uint waitMilliseconds);

    [LibraryImport(Library, EntryPoint = "scits_ua_send")]
    public static partial uint Send(nint client, uint service, ReadOnlySpan<byte> body, nuint length, out uint request);

    [LibraryImport(Library, EntryPoint = "scits_ua_list_standard_fields")]
    public static partial void ListStandardFields(
        delegate* unmanaged<nint, StandardField*, void> onField,
        nint context
    );

    [LibraryImport(Library, EntryPoint = "scits_ua_last_error")]
    public static partial nint LastError(nint client);

    [LibraryImport(Library, EntryPoint = "scits_ua_status_name")]
    public static partial nint StatusName(uint status);

    [LibraryImport(Library, EntryPoint = "scits_ua_close")]
    public static partial void Close(nint client);

    [StructLayout(LayoutKind.Sequential)]
    public readonly record struct Bytes(nuint Length, nint Data);

    [StructLayout(LayoutKind.Sequential)]
    public readonly record struct Options(Bytes Url, Bytes Endpoint, Bytes Certificate, Bytes Key, uint Timeout);

    [StructLayout(LayoutKind.Sequential)]
    public readonly record struct StandardField(nint Name, uint Structure, uint Encoding, uint Type, int Dimensions);
}
