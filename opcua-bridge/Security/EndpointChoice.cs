using SciTS.Core;
using SciTS.OpcUa.Protocol;
using SciTS.OpcUa.Settings;

namespace SciTS.OpcUa.Security;

/// <summary>
/// Picks the endpoint and the login that the settings ask for from a server's offers, and never a weaker one.
/// </summary>
internal static class EndpointChoice
{
    /// <returns>The endpoint, with only the login that is to be used.</returns>
    /// <exception cref="ConnectionException">It says what the server offers instead.</exception>
    public static Endpoint Choose(ServerAccess access, Endpoint[] offered)
    {
        LoginKind kind = LoginKindOf(access);
        Endpoint[] candidates = WithLogin(kind, WithSecurity(access, offered));
        if (kind == LoginKind.Anonymous)
        {
            // An anonymous login has nothing to protect, whichever policy the server names for it.
            Login anonymous = candidates[0].Logins[0] with { Policy = Endpoint.NoPolicy };
            return candidates[0] with { Logins = [anonymous] };
        }

        return Array.Find(candidates, ProtectsLogin) ?? ChooseWeaklyProtected(access, candidates);
    }

    private static LoginKind LoginKindOf(ServerAccess access) =>
        access switch
        {
            { UserCertificate: not null } => LoginKind.Certificate,
            { User: not null } => LoginKind.Password,
            _ => LoginKind.Anonymous,
        };

    private static Endpoint[] WithSecurity(ServerAccess access, Endpoint[] offered)
    {
        IReadOnlyList<string> policies = access switch
        {
            { Mode: SecurityMode.None } => [Endpoint.NoPolicy],
            { Policy: { } named } => [named],
            _ => Endpoint.Policies,
        };
        Endpoint[] inMode = Array.FindAll(offered, endpoint => endpoint.Mode == access.Mode);
        Endpoint[] matching = [.. policies.SelectMany(policy => inMode.Where(endpoint => endpoint.Policy == policy))];
        if (matching.Length > 0)
        {
            return matching;
        }

        string withPolicies = access.Mode == SecurityMode.None ? "" : $" with {string.Join(" or ", policies)}";
        string instead = Listed(offered.Select(endpoint => endpoint.Security));
        throw ConnectionException.Refusal(
            $"the server does not offer {Endpoint.NameOf(access.Mode)}{withPolicies}, but {instead}",
            "Switch that on in the server, or name one of those as 'security'. "
                + "The bridge never falls back to less by itself."
        );
    }

    /// <returns>An endpoint for each login of that kind.</returns>
    private static Endpoint[] WithLogin(LoginKind kind, Endpoint[] endpoints)
    {
        Endpoint[] matching =
        [
            .. from endpoint in endpoints
            from login in endpoint.Logins
            where login.Kind == kind
            select endpoint with
            {
                Logins = [login],
            },
        ];
        if (matching.Length > 0)
        {
            return matching;
        }

        string instead = Listed(endpoints.SelectMany(endpoint => endpoint.Logins).Select(login => NameOf(login.Kind)));
        throw ConnectionException.Refusal(
            $"the server takes no {NameOf(kind)} login, but {instead}",
            "Give 'user' and 'password_file' for a password, "
                + "'user_certificate' and 'user_key' for a certificate, or neither to be anonymous."
        );
    }

    // A password is encrypted, and a login by certificate is signed.
    private static bool ProtectsLogin(Endpoint endpoint)
    {
        if (SecurityPolicy.Named(LoginPolicyOf(endpoint)) is not { } policy)
        {
            return false;
        }

        if (endpoint.Logins[0].Kind == LoginKind.Password)
        {
            return policy.HasStrongEncryption;
        }

        return policy.HasStrongSignature;
    }

    private static Endpoint ChooseWeaklyProtected(ServerAccess access, Endpoint[] candidates)
    {
        bool isPassword = LoginKindOf(access) == LoginKind.Password;
        Endpoint? weak = Array.Find(candidates, endpoint => SecurityPolicy.Named(LoginPolicyOf(endpoint)) is not null);
        weak ??= Array.Find(candidates, endpoint => isPassword && LoginPolicyOf(endpoint) == Endpoint.NoPolicy);
        if (weak is null)
        {
            throw ConnectionException.Refusal(
                $"the server protects the login only with {Listed(candidates.Select(LoginPolicyOf))}",
                $"Switch one of {string.Join(", ", Endpoint.Policies)} on in the server."
            );
        }

        // An encrypted channel hides the login, however it is protected itself.
        if (access.Mode == SecurityMode.SignAndEncrypt || (isPassword && access.AllowsPlainPassword))
        {
            return weak;
        }

        string problem =
            LoginPolicyOf(weak) == Endpoint.NoPolicy
                ? "the server wants the password in plain text"
                : $"the server protects the login only with {LoginPolicyOf(weak)}, which can be broken";
        string risk = ", or accept that anybody on the network can read the password, with 'plain_password: true'";
        throw ConnectionException.Refusal(problem, $"Use 'security: sign-and-encrypt'{(isPassword ? risk : "")}.");
    }

    private static string LoginPolicyOf(Endpoint endpoint) => endpoint.PolicyOf(endpoint.Logins[0]);

    private static string NameOf(LoginKind kind) => kind.ToString().ToLowerInvariant();

    private static string Listed(IEnumerable<string> offers) =>
        Printable.Escape(string.Join(", ", offers.Distinct().DefaultIfEmpty("nothing")));
}
