using System.Text.RegularExpressions;

namespace SciTS.Ingest.Http;

/// <summary>
/// The response header that carries a note on an answer. It is percent-encoded only where a header needs it.
/// </summary>
internal static partial class NoteHeader
{
    public const string Name = "SciTS-Note";

    public static string Encode(string note) => NotPlain().Replace(note, signs => Uri.EscapeDataString(signs.Value));

    public static IEnumerable<string> NotesOf(HttpResponseMessage reply)
    {
        if (reply.Headers.TryGetValues(Name, out IEnumerable<string>? notes))
        {
            return notes.Select(Uri.UnescapeDataString);
        }

        return [];
    }

    [GeneratedRegex("[^ -$&-~]+")]
    private static partial Regex NotPlain();
}
