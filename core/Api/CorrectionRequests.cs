using System.Text;
using SciTS.Core.Questions;
using SciTS.Core.Recording;
using SciTS.Core.Settings;

namespace SciTS.Core.Api;

/// <summary>Reads the parameters of corrections. The client does so too, to refuse bad usage without asking.</summary>
public static class CorrectionRequests
{
    /// <summary>The parameter without which a correction changes nothing.</summary>
    public const string Yes = "yes";

    public static bool IsConfirmed(QueryParameters parameters) => parameters.One(Yes)?.Boolean() ?? false;

    public static (IReadOnlyList<string> Patterns, Window Window) ReadDelete(QueryParameters parameters)
    {
        parameters.RefuseAllBut("sensor", "from", "to", "timezone", Yes);
        IReadOnlyList<string> patterns = parameters.All("sensor");
        if (patterns.Count == 0 || patterns.Contains(""))
        {
            throw new InputException(
                "No sensor is named.",
                $"Give {parameters.Quote("sensor")} a name or a glob. 'scits sensors' lists them."
            );
        }

        if (!parameters.Has("from") || !parameters.Has("to"))
        {
            throw new InputException(
                $"A delete needs both {parameters.Quote("from")} and {parameters.Quote("to")}.",
                "Give each as ISO 8601, now, or now-15m."
            );
        }

        return (patterns, Window.ReadOpenEnded(parameters));
    }

    public static (IReadOnlyList<ulong> Origins, string File, Window Window) ReadUndoImport(QueryParameters parameters)
    {
        parameters.RefuseAllBut("origin", "file", "from", "to", Yes);
        if (!parameters.Has("origin"))
        {
            throw Missing(parameters, "origin");
        }

        ulong[] origins = [.. parameters.All("origin").Select(ReadOrigin)];
        return (origins, Required(parameters, "file").Text(), Window.ReadOpenEnded(parameters));
    }

    public static (string Old, string New) ReadRename(QueryParameters parameters)
    {
        parameters.RefuseAllBut("old", "new", Yes);
        string oldName = ReadName(parameters, "old");
        string newName = ReadName(parameters, "new");
        if (oldName == newName)
        {
            throw new InputException("The new name is the same as the old one.", "Give another.");
        }

        // Such a sensor could not be asked for alone, and whoever types a glob here means several sensors.
        if (new Glob(newName).HasWildcards || newName.Any(char.IsControl))
        {
            throw new InputException(
                $"The new name {Printable.Quote(newName)} has *, ? or a control character.",
                "Give a whole name. Sensors are renamed one at a time."
            );
        }

        return (oldName, newName);
    }

    public static int ReadUndelete(QueryParameters parameters)
    {
        parameters.RefuseAllBut("number", Yes);
        return (int)Required(parameters, "number").WholeNumber(1, int.MaxValue);
    }

    // Samples that no import has stored have the origin 0.
    private static ulong ReadOrigin(string text) =>
        ulong.TryParse(text, out ulong origin) && origin != 0
            ? origin
            : throw new InputException(
                $"{Printable.Quote(text)} is not the id of an import.",
                "Use 'scits import --undo FILE', which finds the id."
            );

    private static string ReadName(QueryParameters parameters, string parameter)
    {
        string name = (string)Required(parameters, parameter).Content;
        if (string.IsNullOrWhiteSpace(name) || Encoding.UTF8.GetByteCount(name) > SensorNames.MaxBytes)
        {
            throw new InputException(
                $"The {parameter} name is empty or too long.",
                $"Give one of 1 to {SensorNames.MaxBytes} bytes."
            );
        }

        return name;
    }

    private static Setting Required(QueryParameters parameters, string name) =>
        parameters.One(name) ?? throw Missing(parameters, name);

    private static InputException Missing(QueryParameters parameters, string name) =>
        new($"{parameters.Quote(name)} is not given.", $"Add it. /{Routes.OpenApi} describes the parameters.");
}
