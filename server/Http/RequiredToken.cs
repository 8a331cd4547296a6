namespace SciTS.Server.Http;

/// <summary>The metadata of a route that needs a token. It says which tokens are accepted.</summary>
internal sealed record RequiredToken(bool AcceptsRead, bool AcceptsWrite)
{
    public static readonly RequiredToken Read = new(AcceptsRead: true, AcceptsWrite: false);
    public static readonly RequiredToken Write = new(AcceptsRead: false, AcceptsWrite: true);
    public static readonly RequiredToken Either = new(AcceptsRead: true, AcceptsWrite: true);
}
