using System.Security.Cryptography;
using System.Text.RegularExpressions;
using SciTS.Core;

namespace SciTS.Benchmark.Targets;

/// <summary>
/// The names of the databases that the benchmark makes. None of them needs escaping in any query language.
/// </summary>
public static partial class DatabaseNames
{
    public const string DefaultKept = "scits_bench";

    internal static string NewScratch() => $"{DefaultKept}_{RandomNumberGenerator.GetHexString(12, lowercase: true)}";

    internal static bool IsScratch(string name) => Scratch().IsMatch(name);

    internal static string Checked(string name)
    {
        if (
            Plain().IsMatch(name)
            && name is not ("default" or "system" or "information_schema" or "postgres" or "template0" or "template1")
        )
        {
            return name;
        }

        throw new InputException(
            $"'{name}' cannot be the database's name.",
            "Use up to 63 lower-case letters, digits and underscores, starting with a letter, "
                + "and no name that a server uses itself."
        );
    }

    [GeneratedRegex(@"^[a-z][a-z0-9_]{0,62}\z")]
    private static partial Regex Plain();

    [GeneratedRegex($@"^{DefaultKept}_[0-9a-f]{{12}}\z")]
    private static partial Regex Scratch();
}
