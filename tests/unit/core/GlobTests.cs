using System.Text.RegularExpressions;
using CsCheck;
using SciTS.Core.Questions;

namespace SciTS.UnitTests.Core;

public sealed class GlobTests
{
    [Fact]
    public void It_matches_what_a_regular_expression_does()
    {
        Gen<string> patterns = Gen.Char["ab*?."].Array[0, 6].Select(letters => new string(letters));
        Gen<string> names = Gen.Char["ab*."].Array[0, 7].Select(letters => new string(letters));
        foreach ((string pattern, string name) in Gen.Select(patterns, names).Cases(5000))
        {
            string expression = $"^{Regex.Escape(pattern).Replace(@"\*", ".*").Replace(@"\?", ".")}$";
            Assert.True(Regex.IsMatch(name, expression) == new Glob(pattern).Matches(name), $"{pattern} {name}");
        }
    }

    [Fact]
    public void A_question_mark_takes_a_whole_character()
    {
        Assert.True(new Glob("a?b").Matches("a🧊b"));
        Assert.False(new Glob("a??b").Matches("a🧊b"));
    }
}
