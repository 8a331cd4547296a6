using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Ingest.Http;

public static class Tokens
{
    public const string ReadVariable = "SCITS_READ_TOKEN";
    public const string WriteVariable = "SCITS_WRITE_TOKEN";

    /// <summary>The token in a file, or else in an environment variable.</summary>
    public static string? Read(string? file, string variable)
    {
        string token = (
            file is null ? Environment.GetEnvironmentVariable(variable) ?? "" : SettingsFile.Read(file)
        ).Trim();
        if (token.AsSpan().ContainsAnyExceptInRange('!', '~') || (token.Length == 0 && file is not null))
        {
            throw new InputException(
                $"{file ?? variable} does not hold a token.",
                "A token is one word of ASCII letters, digits and signs, such as 'openssl rand -hex 24' prints."
            );
        }

        return token.Length > 0 ? token : null;
    }
}
