using System.Text.RegularExpressions;

namespace SciTS.TestSupport;

/// <summary>
/// A fenced block of the manual, with the HTML comment on the line before it. The tests run every <c>sh</c> block once,
/// unless that comment is "not run: REASON" or "repeated until it succeeds: REASON".
/// </summary>
public sealed partial record ManualBlock(string Code, string Comment)
{
    public bool IsExcluded => Comment.StartsWith("not run: ", StringComparison.Ordinal);

    public bool IsRepeated => Comment.StartsWith("repeated until it succeeds: ", StringComparison.Ordinal);

    /// <summary>Splits the block into shell commands, each with its continued lines and here-document.</summary>
    public IEnumerable<string> Commands()
    {
        string joined = Code.Replace("\\\n", "", StringComparison.Ordinal);
        return Command().Matches(joined).Select(command => command.Value);
    }

    [GeneratedRegex(@"^.*<<'(?<end>\w+)'\n(?:.*\n)*?\k<end>$|^.+$", RegexOptions.Multiline)]
    private static partial Regex Command();
}
