// scits-clickhouse LIBRARY ARGUMENT...: runs `clickhouse local` from libchdb.so, in a process of its own.
using System.Runtime.InteropServices;
using SciTS.ClickHouseHost;

nint library = NativeLibrary.Load(args[0]);
WriteGuard.Install(library);
nint[] arguments = [.. args.Select(Marshal.StringToCoTaskMemUTF8), 0];

unsafe
{
    var run = (delegate* unmanaged<int, nint*, nint>)NativeLibrary.GetExport(library, "chdb_query_cmdline");
    var errorOf = (delegate* unmanaged<nint, nint>)NativeLibrary.GetExport(library, "chdb_result_error");
    fixed (nint* argv = arguments)
    {
        // The query never ends, so the call returns only when the engine failed or was stopped.
        Console.Error.WriteLine(Marshal.PtrToStringUTF8(errorOf(run(args.Length, argv))) ?? "The engine has ended.");
    }
}

return 1;
