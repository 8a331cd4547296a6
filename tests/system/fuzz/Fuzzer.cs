namespace SciTS.SystemTests.Fuzz;

/// <param name="Share">How many cases of it take as long as a thousand of the quickest's.</param>
/// <param name="Takes">Throws if the parser misbehaves, and else says whether it took the input, or most of it.</param>
internal sealed record Parser(string Name, int Share, byte[][] Samples, Func<byte[], bool> Takes);

/// <summary>Runs seeded cases, each under a cap on time. tools/fuzz caps the memory.</summary>
internal static class Fuzzer
{
    private static readonly TimeSpan MaxCase = TimeSpan.FromSeconds(20);

    public static int Run(int thousands, int seed, string[] names)
    {
        using var folder = new TempFolder();
        foreach (Parser parser in Parsers.All(folder).Where(parser => names.Length == 0 || names.Contains(parser.Name)))
        {
            Assert.All(parser.Samples, sample =>
                Assert.True(parser.Takes(sample), $"{parser.Name} refuses a good sample.")
            );
            var mutator = new Mutator(new Random(seed), parser.Samples);
            int cases = thousands * parser.Share;
            int taken = 0;
            byte[] input = [];
            using var watchdog = new Timer(_ =>
                Environment.Exit(Fail(parser, input, $"It runs for more than {MaxCase.TotalSeconds} s."))
            );
            for (int done = 0; done < cases; done++)
            {
                input = mutator.Next();
                watchdog.Change(MaxCase, Timeout.InfiniteTimeSpan);
                if (Record.Exception(() => taken += parser.Takes(input) ? 1 : 0) is { } error)
                {
                    return Fail(parser, input, $"{error}");
                }
            }

            Console.WriteLine($"{parser.Name}: {cases} cases of seed {seed}, {taken} taken");
        }

        return 0;
    }

    private static int Fail(Parser parser, byte[] input, string cause)
    {
        string file = Repository.PathOf($"artifacts/fuzz-{parser.Name}.bin");
        File.WriteAllBytes(file, input);
        Console.WriteLine($"FAILED {parser.Name}, on {file}: {cause}");
        return 1;
    }
}
