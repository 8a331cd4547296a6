namespace SciTS.Core;

/// <summary>An error meant for the user. The CLI prints it without a stack trace and exits with its code.</summary>
/// <param name="problem">The thing and the cause, as a sentence.</param>
/// <param name="remedy">What to do about it, as a sentence.</param>
public abstract class ScitsException(string problem, string remedy, int exitCode) : Exception($"{problem}\n{remedy}")
{
    public string Problem { get; } = problem;

    public string Remedy { get; } = remedy;

    public int ExitCode { get; } = exitCode;
}

/// <summary>Bad usage or input, refused before any work was done.</summary>
public sealed class InputException(string problem, string remedy) : ScitsException(problem, remedy, 2);

/// <summary>Work that was started and failed.</summary>
public sealed class RunException(string problem, string remedy) : ScitsException(problem, remedy, 1);
