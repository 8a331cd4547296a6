using System.Numerics;

namespace SciTS.Ingest.Import;

/// <summary>
/// A question with one answer for the whole file, such as whether days come first. Each value rules answers out. An
/// answer is a bit.
/// </summary>
internal sealed class Choice(int answers)
{
    private int firstGuess;

    public int Left { get; private set; } = answers;

    public bool IsSettled => BitOperations.IsPow2(Left);

    /// <summary>The line that last ruled an answer out, or 0.</summary>
    public long SettledAt { get; private set; }

    /// <summary>The first value that only the user can explain, unless another value does.</summary>
    public (long Line, string Text)? Doubt { get; private set; }

    /// <summary>Whether a value has been read in a way that may not hold.</summary>
    public bool IsGuessing => firstGuess != 0 && firstGuess != Left;

    public bool GuessedWrong => firstGuess != 0 && (firstGuess & Left) == 0;

    /// <returns>The answer to read this value by, or 0 if it fits none that is left.</returns>
    public int Narrow(int possible, long line)
    {
        int both = Left & possible;
        if (both != 0 && both != Left)
        {
            Left = both;
            SettledAt = line;
            if (IsSettled)
            {
                Doubt = null;
            }
        }

        return both & -both;
    }

    /// <summary>Notes that the answers left give a value different meanings.</summary>
    public void Guess()
    {
        if (firstGuess == 0)
        {
            firstGuess = Left & -Left;
        }
    }

    /// <summary>A guess that must not stand.</summary>
    public void Question(long line, ReadOnlySpan<char> text)
    {
        Guess();
        Doubt ??= (line, text.ToString());
    }

    public void StartAgain() => firstGuess = 0;
}
