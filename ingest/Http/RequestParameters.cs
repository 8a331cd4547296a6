using System.Text.Json;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.WebUtilities;
using SciTS.Core;
using SciTS.Ingest.Answers;
using SciTS.Ingest.Queries;

namespace SciTS.Ingest.Http;

/// <summary>Reads a request's parameters from its URL, and for a POST from its JSON body too.</summary>
internal static class RequestParameters
{
    private const string Remedy = """Send one JSON object of texts, numbers and lists of them, such as {"sensor": ["cryo.*"], "min": 4}.""";

    public static async Task<Parameters> ReadAsync(HttpRequest request, CancellationToken cancel)
    {
        var given = new Parameters();
        foreach (QueryStringEnumerable.EncodedNameValuePair pair in new QueryStringEnumerable(request.QueryString.Value))
        {
            given.Add(pair.DecodeName().ToString(), pair.DecodeValue().ToString());
        }

        if (
            HttpMethods.IsPost(request.Method)
            && (request.ContentLength > 0 || request.Headers.TransferEncoding.Count > 0 || request.HasJsonContentType())
        )
        {
            try
            {
                using JsonDocument body = await JsonDocument.ParseAsync(request.Body, cancellationToken: cancel);
                foreach (JsonProperty property in body.RootElement.EnumerateObject())
                {
                    Add(given, property.Name, property.Value);
                }
            }
            catch (Exception error) when (error is JsonException or InvalidOperationException)
            {
                throw new InputException($"The body is not a JSON object: {error.Message}", Remedy);
            }
        }

        return given;
    }

    private static void Add(Parameters given, string name, JsonElement value)
    {
        foreach (JsonElement item in value.ValueKind == JsonValueKind.Array ? value.EnumerateArray() : (IEnumerable<JsonElement>)[value])
        {
            given.Add(
                name,
                item.ValueKind is JsonValueKind.Object or JsonValueKind.Array or JsonValueKind.Null
                    ? throw new InputException($"{Printable.Quote(name)} cannot be a JSON {item.ValueKind.ToString().ToLowerInvariant()}.", Remedy)
                    : item.ToString()
            );
        }
    }
}
