using System.Text.RegularExpressions;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Http;

/// <summary>
/// What InfluxDB's clients ask before they write. Every database and bucket exists, and none is more than a name.
/// </summary>
internal static partial class InfluxRoutes
{
    /// <summary>The InfluxDB that has both write routes, as this store has.</summary>
    public const string Version = "1.8.10";

    private const string Id = "0000000000000001";

    public static void Map(IEndpointRouteBuilder open, IEndpointRouteBuilder either)
    {
        open.MapMethods("ping", [HttpMethods.Get, HttpMethods.Head], PingAsync);
        either.MapMethods("query", [HttpMethods.Get, HttpMethods.Post], QueryAsync);
        either.MapGet("api/v2/orgs", context =>
            context.Response.WriteAsJsonAsync(new { orgs = new[] { new { id = Id, name = NameIn(context, "org") } } })
        );
        either.MapGet("api/v2/buckets", context =>
            context.Response.WriteAsJsonAsync(new { buckets = new[] { Bucket(NameIn(context, "name")) } })
        );
    }

    private static string NameIn(HttpContext context, string parameter)
    {
        if ($"{context.Request.Query[parameter]}" is { Length: > 0 } name)
        {
            return name;
        }

        return ServeSettings.DefaultDatabase;
    }

    private static object Bucket(string name) =>
        new
        {
            id = Id,
            orgID = Id,
            type = "user",
            name,
            retentionRules = Array.Empty<object>(),
        };

    private static Task PingAsync(HttpContext context)
    {
        if ($"{context.Request.Query["verbose"]}" is "" or "false" or "0")
        {
            context.Response.StatusCode = StatusCodes.Status204NoContent;
            return Task.CompletedTask;
        }

        return context.Response.WriteAsJsonAsync(new { version = Version });
    }

    private static async Task QueryAsync(HttpContext context)
    {
        IFormCollection form = context.Request.HasFormContentType
            ? await context.Request.ReadFormAsync(context.RequestAborted)
            : FormCollection.Empty;
        string statement = $"{context.Request.Query["q"]}{form["q"]}".Trim().TrimEnd(';');

        // Glances ends unless its database is listed, and names it only in the request's parameters.
        string[] names =
        [
            .. new[] { $"{form["db"]}", NameIn(context, "db"), ServeSettings.DefaultDatabase, "telegraf", "glances" }
                .Where(name => name.Length > 0)
                .Distinct(),
        ];
        object result = statement switch
        {
            _ when ShowDatabases().IsMatch(statement) => new
            {
                statement_id = 0,
                series = new[]
                {
                    new
                    {
                        name = "databases",
                        columns = (string[])["name"],
                        values = names.Select(name => (string[])[name]),
                    },
                },
            },
            _ when CreateDatabase().IsMatch(statement) => new { statement_id = 0 },
            _ => throw new RefusedException(
                Refusal.Invalid,
                "Of InfluxQL, only SHOW DATABASES and CREATE DATABASE are understood.",
                $"Read with 'scits query' or /{Routes.Query}, and set retention in the settings."
            ),
        };
        await context.Response.WriteAsJsonAsync(new { results = new[] { result } });
    }

    [GeneratedRegex(@"^SHOW\s+DATABASES\s*$", RegexOptions.IgnoreCase)]
    private static partial Regex ShowDatabases();

    [GeneratedRegex(@"^CREATE\s+DATABASE\s[^;]+$", RegexOptions.IgnoreCase | RegexOptions.NonBacktracking)]
    private static partial Regex CreateDatabase();
}
