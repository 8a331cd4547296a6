using SciTS.SystemTests.Fuzz;
using SciTS.SystemTests.Soak;

namespace SciTS.SystemTests;

/// <summary>What tools/soak and tools/fuzz run.</summary>
internal static class Program
{
    private static Task<int> Main(string[] words) =>
        words switch
        {
            ["soak", var minutes, var seed] => SoakRun.RunAsync(TimeSpan.FromMinutes(Number(minutes)), Number(seed)),
            ["fuzz", var cases, var seed, .. var parsers] => Task.FromResult(
                Fuzzer.Run(Number(cases), Number(seed), parsers)
            ),
            _ => throw new ArgumentException("Run 'make test', 'make soak' or 'make fuzz'."),
        };

    private static int Number(string word) => int.Parse(word, provider: null);
}
