using System.Numerics;

namespace SciTS.Ingest.Import.Reading;

/// <summary>
/// The answers that are still possible for a question about the whole file, such as whether the day comes first in its
/// dates. Each answer is one bit, and each value that is read may rule some out.
/// </summary>
internal sealed class Candidates(int answers)
{
    private int firstGuess;

    public int Remaining { get; private set; } = answers;

    public bool IsSettled => BitOperations.IsPow2(Remaining);

    /// <summary>The answer to use while several are left.</summary>
    public int Preferred => LowestBit(Remaining);

    /// <summary>The line that last ruled an answer out, or 0.</summary>
    public long SettledAtLine { get; private set; }

    /// <summary>The first ambiguous value. It is cleared when another value settles the question.</summary>
    public (long Line, string Text)? FirstAmbiguous { get; private set; }

    /// <summary>Whether a value was read by a guess that is not confirmed yet.</summary>
    public bool IsGuessing => firstGuess != 0 && firstGuess != Remaining;

    public bool GuessedWrong => firstGuess != 0 && (firstGuess & Remaining) == 0;

    /// <returns>The answer to read this value by, or 0 if it fits none that is left.</returns>
    public int Narrow(int possible, long line)
    {
        int remaining = Remaining & possible;
        if (remaining != 0 && remaining != Remaining)
        {
            Remaining = remaining;
            SettledAtLine = line;
            if (IsSettled)
            {
                FirstAmbiguous = null;
            }
        }

        return LowestBit(remaining);
    }

    /// <summary>Notes that the answers left give a value different meanings.</summary>
    public void Guess()
    {
        if (firstGuess == 0)
        {
            firstGuess = Preferred;
        }
    }

    /// <summary>Notes a guess that fails the import, unless a later value settles the question.</summary>
    public void RequireConfirmation(long line, ReadOnlySpan<char> text)
    {
        Guess();
        FirstAmbiguous ??= (line, text.ToString());
    }

    public void StartNextPass() => firstGuess = 0;

    private static int LowestBit(int bits) => bits & -bits;
}
