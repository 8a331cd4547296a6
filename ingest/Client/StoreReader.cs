using System.Net.Http.Json;
using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.Ingest.Answers;
using SciTS.Ingest.Http;
using SciTS.Ingest.Queries;

namespace SciTS.Ingest.Client;

/// <summary>Where an answer goes: rows to a file or standard output, a plot to a file, or both.</summary>
public sealed record Destination(string? Format, string? File, string? Plot = null);

/// <summary>
/// Asks a running store, and passes its answers on as they come. Bad usage is refused without asking.
/// </summary>
/// <param name="say">Gets the answers' notes.</param>
public sealed class StoreReader(StoreClient client, Action<string> say)
{
    private readonly HashSet<string> said = [];

    public async Task QueryAsync(string question, Parameters given, Destination to, CancellationToken cancel)
    {
        Query.Read(question, given, notes: []);
        string path = $"{Routes.Query}/{Uri.EscapeDataString(question.Trim())}";
        AnswerFormat? plot = to.Plot is null ? null : PlotFormatOf(to.Plot);
        if (plot is null || (to.Format ?? to.File) is not null)
        {
            await FetchAsync(HttpMethod.Post, path, given, RowFormatOf(to), to.File, cancel);
        }

        if (plot is not null)
        {
            await FetchAsync(HttpMethod.Post, path, given, plot, to.Plot, cancel);
            say($"The plot is in {to.Plot}.");
        }
    }

    public Task SensorsAsync(Parameters given, Destination to, CancellationToken cancel) =>
        FetchAsync(HttpMethod.Get, Routes.Sensors, given, RowFormatOf(to), to.File, cancel);

    public Task GapsAsync(Parameters given, Destination to, CancellationToken cancel)
    {
        Window.Read(given, _ => Window.AllTime);
        return FetchAsync(HttpMethod.Get, Routes.Gaps, given, RowFormatOf(to), to.File, cancel);
    }

    public async Task EditAsync(Parameters given, CancellationToken cancel)
    {
        CatalogEdit.Read(given);
        using HttpResponseMessage reply = await client.SendAsync(
            HttpMethod.Post,
            Routes.Sensors,
            JsonContent.Create(given.Values),
            cancel
        );
        SayNotes(reply);
        int sensors = (await client.ReadAsync<CatalogEditReply>(reply, cancel) ?? throw client.Stranger(reply)).Sensors;
        say($"Changed {sensors} {(sensors == 1 ? "sensor" : "sensors")}.");
    }

    private static AnswerFormat RowFormatOf(Destination to)
    {
        if (to.Format is null)
        {
            return AnswerFormat.OfRows.GetValueOrDefault(
                ExtensionOf(to.File) is "" or "txt" ? "table" : ExtensionOf(to.File)
            )
                ?? throw new InputException(
                    $"The ending of {Printable.Quote(to.File!)} names no format.",
                    "End it with .csv, .json, .parquet or .txt, or give --format."
                );
        }

        return new Setting(File: "", Line: 0, "--format", to.Format).Choice(AnswerFormat.OfRows);
    }

    private static AnswerFormat PlotFormatOf(string file) =>
        AnswerFormat.OfPlots.GetValueOrDefault(ExtensionOf(file))
        ?? throw new InputException(
            $"A plot cannot be written as {Printable.Quote(file)}.",
            "End the file's name with .png or .svg."
        );

    private static string ExtensionOf(string? file) => Path.GetExtension(file ?? "").TrimStart('.').ToLowerInvariant();

    private async Task FetchAsync(
        HttpMethod method,
        string path,
        Parameters given,
        AnswerFormat format,
        string? file,
        CancellationToken cancel
    )
    {
        using var output = AnswerOutput.Open(file, format);
        path += $"?format={format.Name}";
        if (method == HttpMethod.Get)
        {
            path += string.Concat(
                given.Values.SelectMany(pair =>
                    pair.Value.Select(value => $"&{pair.Key}={Uri.EscapeDataString(value)}")
                )
            );
        }

        using HttpResponseMessage reply = await client.SendAsync(
            method,
            path,
            method == HttpMethod.Get ? null : JsonContent.Create(given.Values),
            cancel
        );
        if (reply.Content.Headers.ContentType?.ToString() != format.MediaType)
        {
            throw client.Stranger(reply);
        }

        SayNotes(reply);
        await using Stream body = await reply.Content.ReadAsStreamAsync(cancel);
        byte[] buffer = new byte[64 << 10];
        while (await ReadAsync(body, buffer, file, cancel) is > 0 and var length)
        {
            if (!output.TryWrite(buffer.AsSpan(0, length)))
            {
                return;
            }
        }

        output.Complete();
    }

    private static async Task<int> ReadAsync(Stream body, byte[] buffer, string? file, CancellationToken cancel)
    {
        try
        {
            return await body.ReadAsync(buffer, cancel);
        }
        catch (IOException)
        {
            throw new RunException(
                "The answer broke off, so "
                    + $"{(file is null ? "what was printed is incomplete" : $"{file} was not written")}.",
                "The store or ClickHouse has stopped, or the query's time limit has passed. Ask again, "
                    + "or for a shorter window."
            );
        }
    }

    private void SayNotes(HttpResponseMessage reply)
    {
        foreach (string note in NoteHeader.NotesOf(reply).Where(said.Add))
        {
            say(Printable.Of(note));
        }
    }
}
