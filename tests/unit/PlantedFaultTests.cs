namespace SciTS.UnitTests;

public sealed class PlantedFaultTests
{
    /// <summary>Only <c>make soak PLANTED=yes</c> uses the patch, so it would go stale unnoticed.</summary>
    [Fact]
    public void The_patch_of_the_soak_test_still_finds_the_lines_that_it_replaces()
    {
        string file = "";
        int replaced = 0;
        foreach (string line in File.ReadLines(Repository.PathOf("tests/system/soak/planted.patch")))
        {
            if (line.StartsWith("--- a/", StringComparison.Ordinal))
            {
                file = Repository.PathOf(line["--- a/".Length..]);
            }
            else if (line.StartsWith('-'))
            {
                Assert.Contains(line[1..], File.ReadLines(file));
                replaced++;
            }
        }

        Assert.Equal(5, replaced);
    }
}
