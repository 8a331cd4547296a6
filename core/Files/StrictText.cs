using System.Text;

namespace SciTS.Core.Files;

/// <summary>
/// Decodes a user's file. Nothing is guessed, since a wrong code page garbles a sensor's name for good.
/// </summary>
public static class StrictText
{
    /// <summary>
    /// Stands for bytes that are not valid in the encoding, for the caller to refuse. An exception from the decoder
    /// could not name their line. Unicode keeps this code point for such internal uses.
    /// </summary>
    public const char Undecodable = '\uFDD0';

    private const int BufferBytes = 1 << 16;

    /// <param name="encoding">Null for UTF-8. A byte order mark goes before it.</param>
    public static StreamReader Open(Stream bytes, Encoding? encoding = null)
    {
        var strict = (Encoding)(encoding ?? Encoding.UTF8).Clone();
        strict.DecoderFallback = new DecoderReplacementFallback($"{Undecodable}");
        return new StreamReader(bytes, strict, detectEncodingFromByteOrderMarks: true, BufferBytes);
    }
}
