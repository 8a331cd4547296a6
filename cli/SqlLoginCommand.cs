using System.CommandLine;
using System.Text.Json;
using SciTS.Client;
using SciTS.Core.Api;
using SciTS.Store;

namespace SciTS.Cli;

internal static class SqlLoginCommand
{
    public static Command Create()
    {
        var command = new Command(
            "sql-login",
            "Print the address and a read-only login of the store's ClickHouse, for Grafana or an SQL client."
        )
        {
            StoreOptions.Url,
            StoreOptions.TokenFile,
            Arguments.Json,
        };
        command.SetAction(RunAsync);
        return command;
    }

    private static async Task RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        using StoreClient store = StoreOptions.Connect(parsed);
        SqlLogin login = await store.SqlLoginAsync(cancel);
        JsonElement fields = JsonSerializer.SerializeToElement(login, ApiJson.Options);
        if (parsed.GetValue(Arguments.Json))
        {
            Console.WriteLine(fields);
        }
        else
        {
            PrintKnownFields(fields);
        }

        if (login.User is null)
        {
            string sql = StoreSettings.SqlToCreateReader(login.Database);
            new Terminal().Say($"This is a ClickHouse of your own. Its administrator makes the login with:\n{sql}");
        }
    }

    private static void PrintKnownFields(JsonElement fields)
    {
        foreach (
            JsonProperty field in fields.EnumerateObject().Where(field => field.Value.ValueKind != JsonValueKind.Null)
        )
        {
            Console.WriteLine($"{field.Name + ":", -13}{field.Value}");
        }
    }
}
