using System.Net;
using System.Web;

namespace SciTS.Core.Servers;

/// <summary>A server's URL with the login held apart, so that printing it never shows a secret.</summary>
public sealed class ServerAddress
{
    /// <summary>Has the scheme, host, port and path, and neither login nor options.</summary>
    public required Uri Endpoint { get; init; }

    public string? User { get; init; }

    public string? Password { get; init; }

    /// <summary>What followed the question mark.</summary>
    public IReadOnlyDictionary<string, string> Options { get; init; } = new Dictionary<string, string>();

    public bool IsLoopback =>
        Endpoint.IsLoopback
        || (IPAddress.TryParse(Endpoint.DnsSafeHost, out IPAddress? ip) && IPAddress.IsLoopback(ip));

    /// <param name="owner">What the URL is for, to name it in errors. The URL itself may hold a secret.</param>
    /// <param name="schemes">The valid schemes.</param>
    /// <param name="options">The valid options.</param>
    public static ServerAddress Parse(
        string url,
        string owner,
        IReadOnlyCollection<string> schemes,
        IReadOnlyCollection<string> options
    )
    {
        // An @ after the host means that a password with / ? or # has spilled into the path, which gets printed.
        if (
            !Uri.TryCreate(url.Trim(), UriKind.Absolute, out Uri? uri)
            || uri.Host.Length == 0
            || uri.Fragment.Length > 0
            || uri.PathAndQuery.Contains('@')
            || !schemes.Contains(uri.Scheme)
        )
        {
            throw new InputException(
                $"The URL of {owner} is not valid.",
                $"Write it as {schemes.First()}://USER:PASSWORD@HOST:PORT, with "
                    + $"{string.Join(" or ", schemes)} as the scheme, "
                    + "and percent-encode any of @ / ? # in the password."
            );
        }

        var query = HttpUtility.ParseQueryString(uri.Query);
        if (query.AllKeys.Any(key => key is null || !options.Contains(key)))
        {
            string unknown = query.AllKeys.FirstOrDefault(key => key is not null && !options.Contains(key)) ?? "";
            throw new InputException(
                $"The URL of {owner} has the unknown option '{unknown}'.",
                Spelling.Suggest(unknown, options)
            );
        }

        string[] login = [.. uri.UserInfo.Split(':', 2).Select(Uri.UnescapeDataString)];
        return new ServerAddress
        {
            Endpoint = new Uri(
                uri.GetComponents(UriComponents.SchemeAndServer | UriComponents.Path, UriFormat.UriEscaped)
            ),
            User = login[0].Length > 0 ? login[0] : null,
            Password = login.ElementAtOrDefault(1),
            Options = query.AllKeys.OfType<string>().ToDictionary(key => key, key => query[key] ?? ""),
        };
    }

    /// <summary>Takes the password from an environment variable, unless the URL had one.</summary>
    public ServerAddress WithPasswordFrom(string variable) =>
        WithPassword(Environment.GetEnvironmentVariable(variable));

    /// <summary>A password in the URL goes first.</summary>
    public ServerAddress WithPassword(string? password) =>
        new()
        {
            Endpoint = Endpoint,
            User = User,
            Password = Password ?? password,
            Options = Options,
        };

    /// <summary>The URL without the password.</summary>
    public override string ToString() => ToUrl(password: null);

    public string ToUrlWithPassword() => ToUrl(Password);

    private string ToUrl(string? password)
    {
        string login = Uri.EscapeDataString(User ?? "");
        if (password is not null)
        {
            login += $":{Uri.EscapeDataString(password)}";
        }

        if (login.Length > 0)
        {
            login += "@";
        }

        string url = $"{Endpoint.Scheme}://{login}{Endpoint.Authority}{Endpoint.AbsolutePath.TrimEnd('/')}";
        if (Options.Count > 0)
        {
            url +=
                "?" + string.Join('&', Options.Select(option => $"{option.Key}={Uri.EscapeDataString(option.Value)}"));
        }

        return url;
    }
}
