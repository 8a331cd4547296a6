using System.Text.RegularExpressions;

namespace SciTS.Core.Api;

/// <summary>
/// The response header that carries a note on an answer. It is percent-encoded only where a header must be.
/// </summary>
public static partial class NoteHeader
{
    public const string Name = "SciTS-Note";

    public static string Encode(string note) =>
        NeedsEncoding().Replace(note, match => Uri.EscapeDataString(match.Value));

    public static IEnumerable<string> NotesOf(HttpResponseMessage reply)
    {
        if (!reply.Headers.TryGetValues(Name, out IEnumerable<string>? notes))
        {
            return [];
        }

        return notes.Select(Uri.UnescapeDataString);
    }

    // The percent sign, and everything but printable ASCII.
    [GeneratedRegex("[^ -$&-~]+")]
    private static partial Regex NeedsEncoding();
}
