using System.CommandLine;
using System.Text;
using System.Text.Json;
using NodaTime;
using SciTS.Ingest.Client;
using SciTS.Ingest.Import;
using SciTS.Ingest.Import.Storing;
using SciTS.Ingest.Import.Text;
using SciTS.Ingest.Import.Times;
using SciTS.Ingest.LineProtocol;

namespace SciTS.Cli;

internal static class ImportCommand
{
    private static readonly Argument<string[]> Files = new Argument<string[]>("FILE")
    {
        Description = "CSV, WinCC, TOA5, LabVIEW .lvm, line protocol or Parquet, plain or gzipped. A dash is standard input.",
        Arity = ArgumentArity.OneOrMore,
    }.RefusingOptions();

    private static readonly Option<bool> DryRun = new("--dry-run")
    {
        Description = "Show what the files hold, and store nothing. It needs no store.",
    };
    private static readonly Option<string> Sensor = Arguments.Text(
        "--sensor",
        "NAME",
        "The sensor of a file that has one. Default for time,value: the file's name."
    );
    private static readonly Option<string> Prefix = Arguments.Text("--prefix", "TEXT", "Goes before every sensor's name.");
    private static readonly Option<DateTimeZone> Zone = Arguments.Option(
        "--timezone",
        "ZONE",
        "The zone of times that name none, such as Europe/Berlin or +01:00. Default: UTC.",
        value => Zones.Named(value.Text())
    );
    private static readonly Option<DateOrder?> Dates = OneOf<DateOrder>("--date-order", "How to read 04/03/2026, where no row settles it.");
    private static readonly Option<DecimalMark?> Decimals = OneOf<DecimalMark>("--decimal", "The decimal mark, where no row settles it.");
    private static readonly Option<RepeatedHour?> Autumn = OneOf<RepeatedHour>(
        "--repeated-hour",
        "Which time is meant in the hour that the clocks repeat."
    );
    private static readonly Option<bool> Spring = new("--shift-missing-hour")
    {
        Description = "Read a time in the hour that the clocks skip as if they had not yet changed.",
    };
    private static readonly Option<long?> Unit = Arguments.Option(
        "--precision",
        "s|ms|us|ns",
        "The unit of Unix times. Default: told by their size.",
        value => (long?)value.Choice(Precision.Units)
    );
    private static readonly Option<Epoch?> Origin = OneOf<Epoch>("--epoch", "From when times that are numbers count: 1970, or LabVIEW's 1904.");
    private static readonly Option<Encoding> Charset = Arguments.Option(
        "--encoding",
        "NAME",
        "Needed only for others than UTF-8, UTF-16 and Windows-1252.",
        value => TextEncodings.Named(value.Text())
    );
    private static readonly Option<char?> Separator = Arguments.Option(
        "--separator",
        "CHAR|tab|blanks",
        "What stands between a table's cells.",
        value =>
            (char?)(
                value.Content is string and [not '"' and var one]
                    ? one
                    : value.Choice(new Dictionary<string, char> { ["tab"] = '\t', ["blanks"] = ' ' })
            )
    );
    private static readonly Option<int?> HeaderLine = Arguments.Option("--header-line", "N", "The line that names a table's columns.", value =>
        (int?)value.WholeNumber(1, 500)
    );
    private static readonly Option<string> TimeColumn = Arguments.Text("--time-column", "NAME", "The column that holds the times.");
    private static readonly Option<string> SensorColumn = Arguments.Text("--sensor-column", "NAME", "The column that names each row's sensor.");
    private static readonly Option<string[]> Ignore = new("--ignore")
    {
        HelpName = "COLUMN",
        Description = "Leave this column out. May be repeated.",
    };
    private static readonly Option<string[]> Texts = new("--text")
    {
        HelpName = "SENSOR",
        Description = "Store this sensor's values as text, numbers too. May be repeated.",
    };
    private static readonly Option<bool> SkipBadRows = new("--skip-bad-rows") { Description = "Leave out rows that cannot be read, and count them." };
    private static readonly Option<IfChanged?> Changed = OneOf<IfChanged>(
        "--if-changed",
        "What to store of a file that has changed since it was imported. 'again' stores even an unchanged one whole. Default: stop."
    );

    /// <summary>Those that say how a file is written.</summary>
    public static List<Option> ReadingOptions =>
        [
            Sensor,
            Prefix,
            Zone,
            Dates,
            Decimals,
            Autumn,
            Spring,
            Unit,
            Origin,
            Charset,
            Separator,
            HeaderLine,
            TimeColumn,
            SensorColumn,
            Ignore,
            Texts,
            SkipBadRows,
        ];

    public static Command Create()
    {
        var command = new Command("import", "Store the samples in files. Importing a file again stores only what is new in it.")
        {
            Files,
            StoreOptions.Url,
            StoreOptions.TokenFile,
            DryRun,
            Changed,
        };
        ReadingOptions.ForEach(command.Add);
        command.SetAction(RunAsync);
        return command;
    }

    private static async Task RunAsync(ParseResult parsed, CancellationToken cancel)
    {
        using StoreClient? store = parsed.GetValue(DryRun) ? null : StoreOptions.Connect(parsed);
        using var importer = new Importer(new Terminal(), Console.Out);
        await importer.SurveyAsync(parsed.GetRequiredValue(Files), OptionsOf(parsed), cancel);
        if (store is null)
        {
            importer.Preview();
        }
        else
        {
            await importer.StoreAsync(store, parsed.GetValue(Changed) ?? IfChanged.Stop, cancel);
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
            RepeatedHour = parsed.GetValue(Autumn),
            ShiftMissingHour = parsed.GetValue(Spring),
            Precision = parsed.GetValue(Unit),
            Epoch = parsed.GetValue(Origin),
            Encoding = parsed.GetValue(Charset),
            Separator = parsed.GetValue(Separator),
            HeaderLine = parsed.GetValue(HeaderLine),
            TimeColumn = parsed.GetValue(TimeColumn),
            SensorColumn = parsed.GetValue(SensorColumn),
            IgnoredColumns = parsed.GetValue(Ignore) ?? [],
            TextSensors = parsed.GetValue(Texts) ?? [],
            SkipBadRows = parsed.GetValue(SkipBadRows),
        };

    private static Option<T?> OneOf<T>(string name, string description)
        where T : struct, Enum
    {
        Dictionary<string, T> words = Enum.GetValues<T>().ToDictionary(one => JsonNamingPolicy.KebabCaseLower.ConvertName($"{one}"));
        return Arguments.Option(name, string.Join('|', words.Keys), description, value => (T?)value.Choice(words));
    }
}
