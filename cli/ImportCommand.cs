using System.CommandLine;
using System.Text;
using System.Text.Json;
using NodaTime;
using SciTS.Client;
using SciTS.Core;
using SciTS.Ingest.Import;
using SciTS.Ingest.Import.Input;
using SciTS.Ingest.Import.Reading;
using SciTS.Ingest.Import.Tables;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.LineProtocol;

namespace SciTS.Cli;

internal static class ImportCommand
{
    private static readonly Argument<string[]> Files = new Argument<string[]>("FILE")
    {
        Description =
            "A text table such as CSV, an .xlsx workbook, LabVIEW .lvm, line protocol or Parquet. "
            + "A dash is standard input.",
        Arity = ArgumentArity.OneOrMore,
    }.RefusingOptions();

    private static readonly Option<bool> DryRun = new("--dry-run")
    {
        Description = "Show what the files hold, and store nothing. It needs no store.",
    };
    private static readonly Option<bool> Undo = new("--undo")
    {
        Description = "Delete the samples that importing these files, with these options, has added.",
    };
    private static readonly Option<string> Sensor = Arguments.Text(
        "--sensor",
        "NAME",
        "The sensor of a file that has one. Default for time,value: the file's name."
    );
    private static readonly Option<string> Prefix = Arguments.Text(
        "--prefix",
        "TEXT",
        "Goes before every sensor's name. {sheet} in it is a workbook's sheet."
    );
    private static readonly Option<DateTimeZone> Zone = Arguments.Option(
        "--timezone",
        "ZONE",
        "The zone of times that name none, such as Europe/Berlin or +01:00. Default: UTC.",
        value => Zones.Named(value.Text())
    );
    private static readonly Option<DateOrder?> Dates = OneOf<DateOrder>(
        "--date-order",
        "How to read 04/03/2026, where no row settles it."
    );
    private static readonly Option<DecimalMark?> Decimals = OneOf<DecimalMark>(
        "--decimal",
        "The decimal mark, where no row settles it."
    );
    private static readonly Option<RepeatedHour?> RepeatedHours = OneOf<RepeatedHour>(
        "--repeated-hour",
        "Which time is meant in the hour that the clocks repeat."
    );
    private static readonly Option<bool> ShiftMissingHour = new("--shift-missing-hour")
    {
        Description = "Read a time in the hour that the clocks skip as if they had not yet changed.",
    };
    private static readonly Option<long?> TimeUnit = Arguments.Option(
        "--precision",
        "s|ms|us|ns",
        "The unit of times that are numbers. Default: told by their heading or their size.",
        value => (long?)value.Choice(Precision.Units)
    );
    private static readonly Option<Epoch?> Origin = OneOf<Epoch>(
        "--epoch",
        "What times that are numbers count: Unix time, LabVIEW's since 1904, GPS time, or MATLAB's days."
    );
    private static readonly Option<Encoding> FileEncoding = Arguments.Option(
        "--encoding",
        "NAME",
        "Such as windows-1252. Default: UTF-8, or what a byte order mark says.",
        value => TextEncodings.Named(value.Text())
    );
    private static readonly Option<char?> Separator = Arguments.Option(
        "--separator",
        "CHAR|tab|blanks",
        "What stands between a table's cells.",
        value =>
        {
            if (value.Content is string { Length: 1 } text && text != "\"")
            {
                return (char?)text[0];
            }

            return value.Choice(new Dictionary<string, char> { ["tab"] = '\t', ["blanks"] = ' ' });
        }
    );
    private static readonly Option<int?> HeaderLine = Arguments.Option(
        "--header-line",
        "N",
        "The line that names a table's columns.",
        value => (int?)value.WholeNumber(1, ImportLimits.HeadLines)
    );
    private static readonly Option<string> TimeColumn = Arguments.Text(
        "--time-column",
        "NAME",
        "The column that holds the times."
    );
    private static readonly Option<string> SensorColumn = Arguments.Text(
        "--sensor-column",
        "NAME",
        "The column that names each row's sensor."
    );
    private static readonly Option<string[]> Columns = Arguments.Option(
        "--columns",
        "LIST",
        "What each column holds, such as time,value,-,T [K]: a sensor's name, a dash to leave it out, or one of "
            + $"{string.Join(", ", ColumnOptions.RoleWords)}, tag:KEY. An empty entry, or ... at the end, "
            + "keeps the headings.",
        value => value.Text().Split(',', StringSplitOptions.TrimEntries)
    );
    private static readonly Option<StartTime> Start = Arguments.Option(
        "--start",
        "T",
        "When a file of elapsed times began, such as 2026-03-24T08:00:00. For times of day, its first date.",
        value => StartTime.Parse(value.Text())
    );
    private static readonly Option<string[]> Tags = Repeated(
        "--tag-column",
        "NAME",
        "A column that tells series apart, as in T{cell=1}."
    );
    private static readonly Option<bool> NoTags = new("--no-tags")
    {
        Description = "Rows that share a time belong to the same sensors.",
    };
    private static readonly Option<string[]> Ignore = Repeated("--ignore", "COLUMN", "Leave this column out.");
    private static readonly Option<string[]> Texts = Repeated(
        "--text",
        "SENSOR",
        "Store this sensor's values as text, numbers too."
    );
    private static readonly Option<string[]> Missing = Repeated(
        "--missing",
        "VALUE",
        "What the file writes for no value, such as -9999."
    );
    private static readonly Option<string[]> Units = Repeated(
        "--unit",
        "SENSOR=UNIT",
        "Store the sensor in this unit. Values are converted where the file's unit differs by a power of ten."
    );
    private static readonly Option<string[]> Sheets = Repeated(
        "--sheet",
        "NAME",
        "Read only this sheet of a workbook."
    );
    private static readonly Option<bool> ShortRows = new("--allow-short-rows")
    {
        Description = "The cells that a row lacks are its last.",
    };
    private static readonly Option<bool> Complete = new("--complete")
    {
        Description = "The files are finished, so a last line is whole even with no line break.",
    };
    private static readonly Option<bool> SkipBadRows = new("--skip-bad-rows")
    {
        Description = "Leave out rows that cannot be read, and count them.",
    };

    /// <summary>The options that say how a file is written. The benchmark's --data takes them too.</summary>
    public static List<Option> ReadingOptions =>
        [
            Sensor,
            Prefix,
            Zone,
            Dates,
            Decimals,
            RepeatedHours,
            ShiftMissingHour,
            TimeUnit,
            Origin,
            FileEncoding,
            Separator,
            HeaderLine,
            TimeColumn,
            SensorColumn,
            Columns,
            Start,
            Tags,
            NoTags,
            Ignore,
            Texts,
            Missing,
            Units,
            Sheets,
            ShortRows,
            Complete,
            SkipBadRows,
        ];

    public static Command Create()
    {
        var command = new Command(
            "import",
            "Store the samples in files. Importing a file again stores only what is new in it."
        )
        {
            Files,
            StoreOptions.Url,
            StoreOptions.TokenFile,
            DryRun,
            Undo,
            CorrectionCommands.Yes,
        };
        ReadingOptions.ForEach(command.Add);
        command.SetAction(RunAsync);
        return command;
    }

    private static async Task RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        if (parsed.GetValue(CorrectionCommands.Yes) && (!parsed.GetValue(Undo) || parsed.GetValue(DryRun)))
        {
            throw new InputException("--yes only confirms an --undo, and does not go with --dry-run.", "Leave it out.");
        }

        bool needsStore = parsed.GetValue(Undo) || !parsed.GetValue(DryRun);
        using StoreClient? store = needsStore ? StoreOptions.Connect(parsed) : null;
        var terminal = new Terminal();
        using var importer = new Importer(terminal, Console.Out);
        await importer.ScanAsync(parsed.GetRequiredValue(Files), OptionsOf(parsed), cancel);
        if (store is null)
        {
            importer.Preview();
        }
        else if (parsed.GetValue(Undo))
        {
            await CorrectionCommands.UndoImportsAsync(parsed, await importer.FindImportsAsync(store, cancel), cancel);
        }
        else
        {
            await importer.StoreAsync(store, cancel);
        }
    }

    public static ImportOptions OptionsOf(ParseResult parsed) =>
        new()
        {
            Sensor = parsed.GetValue(Sensor),
            Prefix = parsed.GetValue(Prefix) ?? "",
            Zone = parsed.GetValue(Zone),
            DateOrder = parsed.GetValue(Dates),
            DecimalMark = parsed.GetValue(Decimals),
            RepeatedHour = parsed.GetValue(RepeatedHours),
            ShiftMissingHour = parsed.GetValue(ShiftMissingHour),
            Precision = parsed.GetValue(TimeUnit),
            Epoch = parsed.GetValue(Origin),
            Encoding = parsed.GetValue(FileEncoding),
            Separator = parsed.GetValue(Separator),
            HeaderLine = parsed.GetValue(HeaderLine),
            TimeColumn = parsed.GetValue(TimeColumn),
            SensorColumn = parsed.GetValue(SensorColumn),
            IgnoredColumns = parsed.GetValue(Ignore) ?? [],
            TextSensors = parsed.GetValue(Texts) ?? [],
            SkipBadRows = parsed.GetValue(SkipBadRows),
            Columns = parsed.GetValue(Columns) is [_, ..] entries ? entries : null,
            Start = parsed.GetValue(Start),
            TagColumns = parsed.GetValue(Tags) ?? [],
            NoTags = parsed.GetValue(NoTags),
            MissingValues = parsed.GetValue(Missing) ?? [],
            Units = UnitsOf(parsed.GetValue(Units) ?? []),
            Sheets = parsed.GetValue(Sheets) ?? [],
            AllowShortRows = parsed.GetValue(ShortRows),
            IsComplete = parsed.GetValue(Complete),
        };

    private static Dictionary<string, string> UnitsOf(string[] pairs)
    {
        Dictionary<string, string> units = [];
        foreach (string pair in pairs)
        {
            // A name with tags has equals signs of its own.
            int at = pair.LastIndexOf('=');
            if (at < 1 || at == pair.Length - 1)
            {
                throw new InputException(
                    $"--unit {Printable.Quote(pair)} is not SENSOR=UNIT.",
                    "Write it as --unit pressure=mbar."
                );
            }

            units[pair[..at]] = pair[(at + 1)..];
        }

        return units;
    }

    private static Option<string[]> Repeated(string name, string placeholder, string description) =>
        new(name) { HelpName = placeholder, Description = $"{description} May be repeated." };

    private static Option<T?> OneOf<T>(string name, string description)
        where T : struct, Enum
    {
        Dictionary<string, T> words = Enum.GetValues<T>()
            .ToDictionary(one => JsonNamingPolicy.KebabCaseLower.ConvertName($"{one}"));
        return Arguments.Option(name, string.Join('|', words.Keys), description, value => (T?)value.Choice(words));
    }
}
