using SciTS.Core;
using SciTS.Core.ClickHouse;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Queries;

/// <summary>
/// A pattern of names, in which * stands for any text and ? for one character. Nothing else is special.
/// </summary>
/// <param name="IgnoresBackslashes">
/// Matches names as if they had none, because line protocol adds some that nobody typed.
/// </param>
internal sealed record Glob(string Pattern, bool IgnoresBackslashes = false)
{
    public bool HasWildcards => Pattern.AsSpan().ContainsAny('*', '?');

    /// <summary>A statement whose parameter holds the pattern.</summary>
    /// <param name="sql">Gets the condition on the column.</param>
    public Statement In(string column, Func<string, string> sql)
    {
        if (Pattern.Length > QueryLimits.GlobCharacters)
        {
            throw new RefusedException(
                Refusal.TooLarge,
                $"The pattern {Printable.Quote(Pattern)} is longer than {QueryLimits.GlobCharacters} characters.",
                "Put * for a part of it."
            );
        }

        string like = Pattern
            .Replace(@"\", @"\\")
            .Replace("%", @"\%")
            .Replace("_", @"\_")
            .Replace('*', '%')
            .Replace('?', '_');
        string name = IgnoresBackslashes ? $"replaceAll({column}, char(92), '')" : column;
        return new Statement(sql($"{name} LIKE {{like:String}}"), ("like", like));
    }
}
