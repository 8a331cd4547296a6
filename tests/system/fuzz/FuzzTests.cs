using System.Text.RegularExpressions;

namespace SciTS.SystemTests.Fuzz;

public sealed class FuzzTests
{
    [Fact]
    public async Task No_mutated_input_crashes_hangs_or_misleads_a_parser_and_each_takes_some_and_refuses_some()
    {
        string output = (await Tool.RunAsync(Repository.PathOf("tools/fuzz"), ["--built", "15", "1"])).Expect(0).Output;

        MatchCollection parsers = Regex.Matches(output, @"(\d+) cases of seed 1, (\d+) taken");
        Assert.Equal(4, parsers.Count);
        Assert.All(parsers, found =>
            Assert.InRange(
                int.Parse(found.Groups[2].Value, provider: null),
                1,
                int.Parse(found.Groups[1].Value, provider: null) - 1
            )
        );
    }
}
