using System.Text;
using SciTS.Core;

namespace SciTS.Ingest.Import.Input;

public static class TextEncodings
{
    public static Encoding Named(string name)
    {
        try
        {
            return CodePagesEncodingProvider.Instance.GetEncoding(name) ?? Encoding.GetEncoding(name);
        }
        catch (Exception error) when (error is ArgumentException or NotSupportedException)
        {
            throw new InputException(
                $"{MessageText.Quote(name)} is not an encoding.",
                "Name one such as windows-1252, utf-16 or shift_jis."
            );
        }
    }

    /// <summary>The error for a line with bytes that are not valid in the file's encoding.</summary>
    internal static InputException Undecodable(string file, long line, Encoding? given)
    {
        if (given is null)
        {
            return new InputException(
                $"{file}, line {line}: it is not text in UTF-8.",
                "Name the file's encoding. For Windows in Western Europe or America, pass --encoding windows-1252."
            );
        }

        return new InputException($"{file}, line {line}: it is not text in {given.WebName}.", "Check --encoding.");
    }
}
