using System.Text.Encodings.Web;
using System.Text.Json;
using System.Text.Json.Serialization;
using SciTS.Core.Recording;

namespace SciTS.Ingest.Http;

/// <summary>
/// Every error's body. <see cref="Error"/> is where InfluxDB 1.x clients look, and <see cref="Message"/> where 2.x ones
/// do.
/// </summary>
internal sealed record ApiError(Refusal Code, string Error, string Remedy)
{
    public string Message => $"{Error} {Remedy}";
}

internal sealed record CheckpointReply(string? Value);

/// <param name="Position">The end of what was asked for, to ask about again.</param>
/// <param name="UnsentBytes">How much of it is not yet in ClickHouse.</param>
/// <param name="Trouble">Why ClickHouse takes nothing now.</param>
/// <param name="SamplesSetAside">Since the server started.</param>
/// <param name="RawRetentionSeconds">Null for ever.</param>
public sealed record FlushReply(
    long Position,
    long UnsentBytes,
    string? Trouble,
    long SamplesSetAside,
    long? RawRetentionSeconds
);

internal static class ApiJson
{
    public static readonly JsonSerializerOptions Options = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
        Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping,
        RespectNullableAnnotations = true,
        RespectRequiredConstructorParameters = true,
        Converters = { new JsonStringEnumConverter(JsonNamingPolicy.SnakeCaseLower) },
    };

    public static string NameOf(Refusal cause) => JsonNamingPolicy.SnakeCaseLower.ConvertName(cause.ToString());
}
