namespace SciTS.Core.Checking;

public enum Severity
{
    Ok,

    /// <summary>It works today.</summary>
    Warning,

    /// <summary>It does not work, or data is at risk now.</summary>
    Problem,
}

/// <summary>One finding of <c>scits doctor</c>. All but the good ones have a remedy.</summary>
public sealed record Diagnosis(Severity Severity, string Finding, string? Remedy)
{
    private static readonly TimeSpan Notice = TimeSpan.FromDays(30);

    public static Diagnosis Ok(string finding) => new(Severity.Ok, finding, null);

    public static Diagnosis Warning(string finding, string remedy) => new(Severity.Warning, finding, remedy);

    public static Diagnosis Problem(string finding, string remedy) => new(Severity.Problem, finding, remedy);

    public static Diagnosis Of(ScitsException error) => Problem(error.Problem, error.Remedy);

    /// <summary>For a check that is the product's own way of refusing something.</summary>
    public static Diagnosis Trying(Func<Diagnosis> check)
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

    /// <param name="name">Begins a sentence.</param>
    public static Diagnosis OfCertificate(string name, DateTime from, DateTime until, string renewal)
    {
        if (DateTime.UtcNow < from.ToUniversalTime())
        {
            return Problem(
                $"{name} is not valid before {from.ToUniversalTime():s}Z.",
                $"Check this machine's clock. If that is right: {renewal}"
            );
        }

        if (DateTime.UtcNow > until.ToUniversalTime())
        {
            return Problem($"{name} expired on {until.ToUniversalTime():yyyy-MM-dd}.", renewal);
        }

        if (DateTime.UtcNow + Notice > until.ToUniversalTime())
        {
            return Warning($"{name} expires on {until.ToUniversalTime():yyyy-MM-dd}.", renewal);
        }

        return Ok($"{name} is valid until {until.ToUniversalTime():yyyy-MM-dd}.");
    }

    /// <summary>A warning for each file that every user of the machine can read.</summary>
    public static IEnumerable<Diagnosis> OfSecrets(IEnumerable<string?> files) =>
        from file in files.OfType<string>().Distinct()
        where File.Exists(file) && File.GetUnixFileMode(file).HasFlag(UnixFileMode.OtherRead)
        select Warning(
            $"{file} holds a secret, and every user may read it.",
            "Take that right away, with 'chmod o-r'."
        );
}
