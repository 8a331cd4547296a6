using System.Buffers;
using System.IO.Pipelines;
using System.Text.Json;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.WebUtilities;
using SciTS.Core;
using SciTS.Core.Questions;
using SciTS.Core.Recording;

namespace SciTS.Server.Http;

/// <summary>Reads a request's parameters from its URL, and for a POST from its JSON body too.</summary>
internal static class RequestParameters
{
    private const int SmallBodyBytes = 64 << 10;
    private const int MaxValues = QueryLimits.Sensors + 1000;
    private const string Remedy =
        """Send one JSON object of texts, numbers and lists of them, such as {"sensor": ["cryo.*"], "min": 4}.""";

    /// <param name="beforeLargeBody">Is waited for before more than the start of a large body is read.</param>
    public static async Task<QueryParameters> ReadAsync(
        HttpRequest request,
        Func<CancellationToken, Task> beforeLargeBody,
        CancellationToken cancel
    )
    {
        var parameters = new QueryParameters();
        foreach (
            QueryStringEnumerable.EncodedNameValuePair pair in new QueryStringEnumerable(request.QueryString.Value)
        )
        {
            parameters.Add(pair.DecodeName().ToString(), pair.DecodeValue().ToString());
        }

        if (HttpMethods.IsPost(request.Method))
        {
            ReadResult start = await request.BodyReader.ReadAtLeastAsync(SmallBodyBytes, cancel);
            request.BodyReader.AdvanceTo(start.Buffer.Start);
            if (!start.IsCompleted)
            {
                await beforeLargeBody(cancel);
            }

            await AddBodyAsync(parameters, request.BodyReader, cancel);
        }

        return parameters;
    }

    private static async Task AddBodyAsync(QueryParameters parameters, PipeReader reader, CancellationToken cancel)
    {
        ReadResult body = await reader.ReadAtLeastAsync(QueryLimits.BodyBytes + 1, cancel);
        try
        {
            if (body.Buffer.Length > QueryLimits.BodyBytes)
            {
                throw TooLarge($"{QueryLimits.BodyBytes} bytes");
            }

            if (!body.Buffer.IsEmpty)
            {
                AddJson(parameters, body.Buffer);
            }
        }
        catch (Exception error) when (error is JsonException or InvalidOperationException)
        {
            throw new InputException($"The body is not valid JSON: {error.Message}", Remedy);
        }
        finally
        {
            reader.AdvanceTo(body.Buffer.End);
        }
    }

    // It is read token by token, because a document of millions of tiny values takes many times the body's memory.
    private static void AddJson(QueryParameters parameters, ReadOnlySequence<byte> body)
    {
        var json = new Utf8JsonReader(body);
        if (!json.Read() || json.TokenType != JsonTokenType.StartObject)
        {
            throw new InputException("The body is not a JSON object.", Remedy);
        }

        string name = "";
        int values = 0;
        while (json.Read())
        {
            switch (json.TokenType)
            {
                case JsonTokenType.PropertyName:
                    name = json.GetString()!;
                    break;
                case JsonTokenType.StartObject or JsonTokenType.Null:
                    throw new InputException($"{Printable.Quote(name)} cannot be a JSON object or null.", Remedy);
                case JsonTokenType.String or JsonTokenType.Number or JsonTokenType.True or JsonTokenType.False:
                    values++;
                    if (values > MaxValues)
                    {
                        throw TooLarge($"{MaxValues} values");
                    }

                    parameters.Add(name, JsonElement.ParseValue(ref json).ToString());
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
