using SciTS.Client.Formats;
using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Client;

/// <summary>Where an answer goes: its rows to a file or standard output, its plot to a file, or both.</summary>
public sealed record Destination(string? Format, string? File, string? Plot = null)
{
    internal bool WantsRows => Plot is null || Format is not null || File is not null;

    internal AnswerFormat RowFormat()
    {
        if (Format is not null)
        {
            return Setting.Typed("--format", Format).Choice(AnswerFormat.OfRows);
        }

        string extension = ExtensionOf(File ?? "");
        if (extension is "" or "txt")
        {
            return AnswerFormat.Table;
        }

        return AnswerFormat.OfRows.GetValueOrDefault(extension)
            ?? throw new InputException(
                $"The ending of {Printable.Quote(File!)} names no format.",
                "End it with .csv, .json, .parquet or .txt, or give --format."
            );
    }

    /// <returns>Null if no plot is wanted.</returns>
    internal AnswerFormat? PlotFormat()
    {
        if (Plot is null)
        {
            return null;
        }

        return AnswerFormat.OfPlots.GetValueOrDefault(ExtensionOf(Plot))
            ?? throw new InputException(
                $"A plot cannot be written as {Printable.Quote(Plot)}.",
                "End the file's name with .png or .svg."
            );
    }

    private static string ExtensionOf(string file) => Path.GetExtension(file).TrimStart('.').ToLowerInvariant();
}
