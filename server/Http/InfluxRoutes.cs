using System.Text.Json;
using System.Text.RegularExpressions;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Routing;
using Microsoft.OpenApi;
using SciTS.Core.Api;
using SciTS.Core.Recording;
using SciTS.Server.Settings;

namespace SciTS.Server.Http;

/// <summary>
/// Answers what InfluxDB's clients ask before they write. Every database and bucket exists, and none is more than a
/// name.
/// </summary>
internal static partial class InfluxRoutes
{
    /// <summary>The version of InfluxDB that has both write routes, as this store has.</summary>
    public const string Version = "1.8.10";

    private const string Id = "0000000000000001";
    private const string InfluxReply = "InfluxDB's reply.";

    private static readonly ApiParameter StatementParameter = new("q", "The statement.") { IsRequired = true };
    private static readonly ApiParameter DatabaseParameter = new("db", "A database, which is then among those listed.");

    public static void Map(IEndpointRouteBuilder open, IEndpointRouteBuilder either)
    {
        open.MapGet("ping", PingAsync)
            .Describe("ping", "InfluxDB's ping")
            .WithParameters(new ApiParameter("verbose", "Asks for the version.", JsonSchemaType.Boolean))
            .RepliesEmpty("It answers.")
            .Replies<PingReply>("With verbose.");
        open.MapMethods("ping", [HttpMethods.Head], PingAsync)
            .Describe("pingHead", "InfluxDB's ping")
            .RepliesEmpty("It answers.");
        either
            .MapGet("query", QueryAsync)
            .Describe("influxQuery", "SHOW DATABASES and CREATE DATABASE, for InfluxDB 1.x clients")
            .WithParameters(StatementParameter, DatabaseParameter)
            .Replies<Dictionary<string, object>>(InfluxReply);
        either
            .MapPost("query", QueryAsync)
            .Describe("influxQueryForm", "The same, with a form")
            .WithBody("application/x-www-form-urlencoded", StatementParameter, DatabaseParameter)
            .Replies<Dictionary<string, object>>(InfluxReply);
        either
            .MapGet("api/v2/orgs", ListOrganisationAsync)
            .Describe("influxOrgs", "Lists the organisation that is asked for, for InfluxDB 2.x clients")
            .WithParameters(new ApiParameter("org", "Any name."))
            .Replies<Dictionary<string, object>>(InfluxReply);
        either
            .MapGet("api/v2/buckets", ListBucketAsync)
            .Describe("influxBuckets", "Lists the bucket that is asked for, for InfluxDB 2.x clients")
            .WithParameters(new ApiParameter("name", "Any name."))
            .Replies<Dictionary<string, object>>(InfluxReply);
    }

    private static Task PingAsync(HttpContext context)
    {
        if (context.Request.Query["verbose"].ToString() is "" or "false" or "0")
        {
            context.Response.StatusCode = StatusCodes.Status204NoContent;
            return Task.CompletedTask;
        }

        return ReplyAsync(context, new PingReply(Version));
    }

    private static Task ListOrganisationAsync(HttpContext context)
    {
        var organisation = new { id = Id, name = NameIn(context, "org") };
        return ReplyAsync(context, new { orgs = new[] { organisation } });
    }

    private static Task ListBucketAsync(HttpContext context)
    {
        var bucket = new
        {
            id = Id,
            orgID = Id,
            type = "user",
            name = NameIn(context, "name"),
            retentionRules = Array.Empty<object>(),
        };
        return ReplyAsync(context, new { buckets = new[] { bucket } });
    }

    private static async Task QueryAsync(HttpContext context)
    {
        IFormCollection form = FormCollection.Empty;
        if (context.Request.HasFormContentType)
        {
            form = await context.Request.ReadFormAsync(context.RequestAborted);
        }

        string statement = $"{context.Request.Query["q"]}{form["q"]}".Trim().TrimEnd(';');
        if (CreateDatabase().IsMatch(statement))
        {
            await ReplyAsync(context, new { results = new[] { new { statement_id = 0 } } });
            return;
        }

        if (!ShowDatabases().IsMatch(statement))
        {
            throw new RefusedException(
                Refusal.Invalid,
                "Of InfluxQL, only SHOW DATABASES and CREATE DATABASE are understood.",
                $"Read with 'scits query' or /{Routes.Query}, and set retention in the settings."
            );
        }

        // Glances ends unless its database is listed, and names that only in the request's parameters.
        string[] databases =
        [
            form["db"].ToString(),
            NameIn(context, "db"),
            ServeSettings.DefaultDatabase,
            "telegraf",
            "glances",
        ];
        string[] columns = ["name"];
        IEnumerable<string[]> values = databases
            .Where(name => name.Length > 0)
            .Distinct()
            .Select(name => new[] { name });
        var series = new
        {
            name = "databases",
            columns,
            values,
        };
        await ReplyAsync(context, new { results = new[] { new { statement_id = 0, series = new[] { series } } } });
    }

    private static string NameIn(HttpContext context, string parameter)
    {
        string name = context.Request.Query[parameter].ToString();
        return name.Length > 0 ? name : ServeSettings.DefaultDatabase;
    }

    // InfluxDB's keys are not in our own API's snake case.
    private static Task ReplyAsync<T>(HttpContext context, T reply) =>
        context.Response.WriteAsJsonAsync(reply, JsonSerializerOptions.Web);

    [GeneratedRegex(@"^SHOW\s+DATABASES\s*$", RegexOptions.IgnoreCase)]
    private static partial Regex ShowDatabases();

    [GeneratedRegex(@"^CREATE\s+DATABASE\s[^;]+$", RegexOptions.IgnoreCase | RegexOptions.NonBacktracking)]
    private static partial Regex CreateDatabase();

    private sealed record PingReply(string Version);
}
