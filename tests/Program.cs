using SciTS.Tests.Fuzzing;
using SciTS.Tests.Soaking;

namespace SciTS.Tests;

/// <summary>What tools/soak and tools/fuzz run.</summary>
internal static class Program
{
    private static Task<int> Main(string[] words) =>
        words switch
        {
            ["soak", var minutes, var seed] => Soak.RunAsync(TimeSpan.FromMinutes(Number(minutes)), Number(seed)),
            ["fuzz", var cases, var seed, .. var parsers] => Task.FromResult(
                Fuzzer.Run(Number(cases), Number(seed), parsers)
            ),
            _ => throw new ArgumentException("Run 'make test', 'make soak' or 'make fuzz'."),
        };

    private static int Number(string word) => int.Parse(word, provider: null);
}
