using SciTS.Core.Settings;

namespace SciTS.Core.Api;

/// <summary>Reads the tokens that give access to the HTTP API.</summary>
public static class Tokens
{
    public const string ReadVariable = "SCITS_READ_TOKEN";
    public const string WriteVariable = "SCITS_WRITE_TOKEN";
    public const string AdminVariable = "SCITS_ADMIN_TOKEN";

    /// <summary>Reads the token in a file, or without a file the one in an environment variable.</summary>
    /// <returns>Null if there is neither.</returns>
    public static string? Read(string? file, string variable)
    {
        if (file is not null)
        {
            return Validate(SettingsFile.Read(file).Trim(), file);
        }

        string? token = Environment.GetEnvironmentVariable(variable);
        if (string.IsNullOrWhiteSpace(token))
        {
            return null;
        }

        return Validate(token.Trim(), variable);
    }

    private static string Validate(string token, string origin)
    {
        if (token.Length == 0 || token.AsSpan().ContainsAnyExceptInRange('!', '~'))
        {
            throw new InputException(
                $"{origin} does not hold a token.",
                "A token is one word of ASCII letters, digits and signs, such as 'openssl rand -hex 24' prints."
            );
        }

        return token;
    }
}
