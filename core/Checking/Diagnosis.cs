namespace SciTS.Core.Checking;

public enum Severity
{
    Ok,

    /// <summary>It works today, but may not for long.</summary>
    Warning,

    /// <summary>It does not work, or data is at risk now.</summary>
    Problem,
}

/// <summary>One finding of <c>scits doctor</c>. Warnings and problems have a remedy.</summary>
public sealed record Diagnosis(Severity Severity, string Finding, string? Remedy)
{
    private static readonly TimeSpan ExpiryNotice = TimeSpan.FromDays(30);

    public static Diagnosis Ok(string finding) => new(Severity.Ok, finding, null);

    public static Diagnosis Warning(string finding, string remedy) => new(Severity.Warning, finding, remedy);

    public static Diagnosis Problem(string finding, string remedy) => new(Severity.Problem, finding, remedy);

    public static Diagnosis Of(ScitsException error) => Problem(error.Problem, error.Remedy);

    /// <summary>Runs a check, and turns an error that it throws for the user into a problem.</summary>
    public static Diagnosis Catching(Func<Diagnosis> check)
    {
        try
        {
            return check();
        }
        catch (ScitsException error)
        {
            return Of(error);
        }
    }

    /// <param name="name">The subject of the finding's sentence.</param>
    /// <param name="renewal">Says how to get a new certificate.</param>
    public static Diagnosis OfCertificate(string name, DateTime notBefore, DateTime notAfter, string renewal)
    {
        DateTime now = DateTime.UtcNow;
        DateTime start = notBefore.ToUniversalTime();
        DateTime end = notAfter.ToUniversalTime();
        if (now < start)
        {
            return Problem(
                $"{name} is not valid before {start:s}Z.",
                $"Check this machine's clock. If that is right: {renewal}"
            );
        }

        if (now > end)
        {
            return Problem($"{name} expired on {end:yyyy-MM-dd}.", renewal);
        }

        if (now + ExpiryNotice > end)
        {
            return Warning($"{name} expires on {end:yyyy-MM-dd}.", renewal);
        }

        return Ok($"{name} is valid until {end:yyyy-MM-dd}.");
    }

    /// <summary>Gives a warning for each of these files that every user of the machine can read.</summary>
    public static IEnumerable<Diagnosis> OfSecrets(IEnumerable<string?> files)
    {
        foreach (string file in files.OfType<string>().Distinct())
        {
            if (File.Exists(file) && File.GetUnixFileMode(file).HasFlag(UnixFileMode.OtherRead))
            {
                yield return Warning(
                    $"{file} holds a secret, and every user may read it.",
                    "Take that right away, with 'chmod o-r'."
                );
            }
        }
    }
}
