namespace SciTS.Core.Questions;

/// <summary>
/// A pattern of names, in which * stands for any text and ? for one character. Nothing else is special.
/// </summary>
/// <param name="IgnoresBackslashes">
/// Matches names as if they had no backslashes, because line protocol adds some that nobody typed.
/// </param>
public sealed record Glob(string Pattern, bool IgnoresBackslashes = false)
{
    public bool HasWildcards => Pattern.AsSpan().ContainsAny('*', '?');
}
