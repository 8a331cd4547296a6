using System.Buffers;
using System.IO.Pipelines;
using System.Text.Json;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.WebUtilities;
using SciTS.Core;
using SciTS.Core.Recording;
using SciTS.Ingest.Queries;

namespace SciTS.Ingest.Http;

/// <summary>Reads a request's parameters from its URL, and for a POST from its JSON body too.</summary>
internal static class RequestParameters
{
    private const int MostValues = QueryLimits.Sensors + 1000;
    private const string Remedy =
        """Send one JSON object of texts, numbers and lists of them, such as {"sensor": ["cryo.*"], "min": 4}.""";

    public static async Task<Parameters> ReadAsync(HttpRequest request, CancellationToken cancel)
    {
        var given = new Parameters();
        foreach (
            QueryStringEnumerable.EncodedNameValuePair pair in new QueryStringEnumerable(request.QueryString.Value)
        )
        {
            given.Add(pair.DecodeName().ToString(), pair.DecodeValue().ToString());
        }

        if (HttpMethods.IsPost(request.Method))
        {
            ReadResult body = await request.BodyReader.ReadAtLeastAsync(QueryLimits.BodyBytes + 1, cancel);
            try
            {
                AddJson(
                    given,
                    body.Buffer.Length <= QueryLimits.BodyBytes
                        ? body.Buffer
                        : throw TooLarge($"{QueryLimits.BodyBytes} bytes")
                );
            }
            catch (Exception error) when (error is JsonException or InvalidOperationException)
            {
                throw new InputException($"The body is not valid JSON: {error.Message}", Remedy);
            }
            finally
            {
                request.BodyReader.AdvanceTo(body.Buffer.End);
            }
        }

        return given;
    }

    // Token by token, because a document of millions of tiny values takes many times the body's memory.
    private static void AddJson(Parameters given, ReadOnlySequence<byte> body)
    {
        var json = new Utf8JsonReader(body);
        if (body.IsEmpty)
        {
            return;
        }

        if (!json.Read() || json.TokenType != JsonTokenType.StartObject)
        {
            throw new InputException("The body is not a JSON object.", Remedy);
        }

        string name = "";
        for (int values = 0; json.Read(); )
        {
            switch (json.TokenType)
            {
                case JsonTokenType.PropertyName:
                    name = json.GetString()!;
                    break;
                case JsonTokenType.StartObject or JsonTokenType.Null:
                    throw new InputException($"{Printable.Quote(name)} cannot be a JSON object or null.", Remedy);
                case JsonTokenType.String or JsonTokenType.Number or JsonTokenType.True or JsonTokenType.False:
                    given.Add(
                        name,
                        ++values <= MostValues
                            ? JsonElement.ParseValue(ref json).ToString()
                            : throw TooLarge($"{MostValues} values")
                    );
                    break;
            }
        }
    }

    private static RefusedException TooLarge(string limit) =>
        new(
            Refusal.TooLarge,
            $"The body has more than {limit}.",
            "Name the sensors with globs, or in several requests."
        );
}
