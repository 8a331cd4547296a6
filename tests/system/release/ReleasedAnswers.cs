using System.Text.RegularExpressions;

namespace SciTS.SystemTests.Release;

/// <summary>Today's answers in CSV, without the columns that were appended after the fixtures were written.</summary>
internal static partial class ReleasedAnswers
{
    public static async Task<string> AskAsync(RunningStore store, IEnumerable<string> paths)
    {
        Reply[] replies = await Task.WhenAll(paths.Select(path => store.AskAsync(path)));
        return KindColumn().Replace(string.Concat(replies.Select(reply => reply.Text)), "");
    }

    [GeneratedRegex(",(kind|held|sampled)$", RegexOptions.Multiline)]
    private static partial Regex KindColumn();
}
