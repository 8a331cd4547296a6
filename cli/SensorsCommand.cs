using System.CommandLine;
using SciTS.Core;
using static SciTS.Cli.ReadOptions;

namespace SciTS.Cli;

internal static class SensorsCommand
{
    public static Command Create()
    {
        Argument<string[]> glob = Globs(
            "A name, or a pattern in quotes with * and ?. Default: all. "
                + "For a sensor named 'set' or 'rename', write -- before it.",
            ArgumentArity.ZeroOrMore
        );
        var command = new Command("sensors", "List the sensors, with their units, tags, limits and kinds.")
        {
            glob,
            Format,
            Output,
            NoWait,
            CreateSet(),
            CorrectionCommands.CreateRename(),
        };
        command.SetReadAction(glob, (parsed, reader, given, cancel) =>
            reader.SensorsAsync(given, DestinationOf(parsed), cancel)
        );
        return command;
    }

    public static Command CreateGaps()
    {
        Argument<string[]> glob = Globs(
            "Only these sensors' gaps, and those of whole sources. Default: all.",
            ArgumentArity.ZeroOrMore
        );
        var healed = new Option<bool>("--healed")
        {
            Description = "List the gaps whose values were recovered instead.",
        };
        var command = new Command("gaps", "List the times for which values are unknown.")
        {
            glob,
            Parameter("from", "T", "Only gaps that end after this time: ISO 8601, now, or now-15m."),
            Parameter("to", "T", "Only gaps that start before this time."),
            healed,
            Format,
            Output,
            NoWait,
        };
        command.SetReadAction(glob, (parsed, reader, given, cancel) =>
        {
            given.Add("healed", $"{parsed.GetValue(healed)}");
            return reader.GapsAsync(given, DestinationOf(parsed), cancel);
        });
        return command;
    }

    private static Command CreateSet()
    {
        Argument<string[]> globs = Globs("Names, or patterns in quotes with * and ?.", ArgumentArity.OneOrMore);
        var create = new Option<bool>("--create") { Description = "Add the sensors that are not known yet." };
        var held = new Option<bool>("--held")
        {
            Description = "They are written on change, so each value lasts until the next. The default for OPC UA.",
        };
        var sampled = new Option<bool>("--sampled")
        {
            Description = "Each sample stands for itself. The default for all other sensors.",
        };
        var command = new Command(
            "set",
            "Set or clear properties of sensors. Those that are not named stay as they are."
        )
        {
            globs,
            Parameter("unit", "TEXT", "Such as K or mbar."),
            Parameter("description", "TEXT", "What it measures."),
            Parameter("min", "X", "The lowest normal value."),
            Parameter("max", "X", "The highest normal value."),
            Parameter("period", "D", "The expected time between samples: 500ms, 10s, 1h."),
            Parameter("tag", "KEY=VALUE", "May be repeated."),
            held,
            sampled,
            Parameter("clear", "PROPERTY", "unit, description, min, max, period or tag.KEY. May be repeated."),
            create,
        };
        command.SetReadAction(globs, (parsed, reader, given, cancel) =>
        {
            if (parsed.GetValue(held) && parsed.GetValue(sampled))
            {
                throw new InputException("A sensor cannot be both '--held' and '--sampled'.", "Give one of the two.");
            }

            if (parsed.GetValue(held) || parsed.GetValue(sampled))
            {
                given.Add("held", $"{parsed.GetValue(held)}");
            }

            given.Add("create", $"{parsed.GetValue(create)}");
            return reader.EditAsync(given, cancel);
        });
        return command;
    }

    private static Argument<string[]> Globs(string description, ArgumentArity arity) =>
        new Argument<string[]>("GLOB") { Description = description, Arity = arity }.RefusingOptions();
}
