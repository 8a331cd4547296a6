using System.Xml;
using System.Xml.Linq;
using SciTS.Core;
using SciTS.Core.Settings;

namespace SciTS.Benchmark.Workloads;

/// <summary>The keys of an App.config. It remembers which were asked for, so that the others can be named.</summary>
internal sealed class AppSettings
{
    private static readonly string[] Known =
    [
        "TargetDatabase",
        "StartTime",
        "DaySpan",
        "TestRetries",
        "BatchSizeOptions",
        "ClientNumberOptions",
        "SensorNumber",
        "QueryType",
        "DurationMinutes",
        "AggregationIntervalHour",
        "SensorsFilter",
        "SensorID",
        "MinValue",
        "MaxValue",
        "FirstSensorID",
        "SecondSensorID",
        "PostgresConnection",
        "TimescaleConnection",
        "MySQLConnection",
        "InfluxDBHost",
        "InfluxDBToken",
        "InfluxDBBucket",
        "InfluxDBOrganization",
        "ClickhouseHost",
        "ClickhousePort",
        "ClickhouseUser",
        "ClickhouseDatabase",
        "MetricsCSVPath",
        "GlancesUrl",
        "GlancesPeriod",
        "GlancesOutput",
        "GlancesDatabasePid",
        "GlancesNIC",
        "GlancesDisk",
        // Version 1.0 declares these and never reads them.
        "BatchSize",
        "ClientNumber",
        "BatchTimeOffset",
        "GlobalTimeOffset",
        "HourSpan",
        "AggregationFunction",
        "TimescaleDBRangeQuery",
        // Later versions of the published tool add these.
        "IngestionType",
        "RegularTsScaleMilliseconds",
        "DataDimensionsNrOptions",
        "DataDimensionsNr",
        "MultiDimensionStorageType",
        "MixedWLPercentageOptions",
        "PrintModeEnabled",
        "GlancesStorageFileSystem",
        "DatalayertsConnection",
        "DatalayertsUser",
        "DatalayertsPassword",
        "VictoriametricsDBHost",
        "VictoriametricsDBToken",
        "VictoriametricsDBBucket",
        "VictoriametricsDBOrganization",
        "RedisHost",
        "RedisPort",
        "RedisConnectionPerWorkers",
    ];

    // .NET looks these keys up without regard to case.
    private readonly OrderedDictionary<string, Setting> entries = new(StringComparer.OrdinalIgnoreCase);
    private readonly HashSet<string> used = new(StringComparer.OrdinalIgnoreCase);

    public AppSettings(string text, string file)
    {
        Owner = new Setting(file, 1, "", "");
        XElement root = ParseXml(text, file);
        XElement[] sections = [.. root.Elements().Where(element => element.Name.LocalName == "appSettings")];
        if (root.Name.LocalName != "configuration" || sections.Length != 1)
        {
            throw Owner.Error("is XML, but not an App.config.", "It needs one <appSettings> inside <configuration>.");
        }

        foreach (XElement element in sections[0].Elements())
        {
            Add(element);
        }
    }

    public Setting Owner { get; }

    public IEnumerable<string> Unused => entries.Keys.Where(key => !used.Contains(key));

    /// <summary>An empty value counts as absent.</summary>
    public Setting? this[string key]
    {
        get
        {
            used.Add(key);
            if (entries.GetValueOrDefault(key) is { Content: string text } setting && text.Trim().Length > 0)
            {
                return setting;
            }

            return null;
        }
    }

    public Setting Required(string key, string example)
    {
        if (this[key] is { } setting)
        {
            return setting;
        }

        Setting missing = entries.GetValueOrDefault(key) ?? Owner with { Key = key };
        throw missing.Error("has no value.", $"Set it, such as <add key=\"{key}\" value=\"{example}\" />.");
    }

    private static XElement ParseXml(string text, string file)
    {
        // Blank lines before the declaration are no reason to refuse a file, but they count for the line numbers.
        string body = text.TrimStart();
        var options = new XmlReaderSettings
        {
            DtdProcessing = DtdProcessing.Ignore,
            LineNumberOffset = text.AsSpan(0, text.Length - body.Length).Count('\n'),
        };
        try
        {
            using var reader = XmlReader.Create(new StringReader(body), options);
            return XElement.Load(reader, LoadOptions.SetLineInfo);
        }
        catch (XmlException error)
        {
            // The parser's message quotes the text at the fault, which may be part of a password.
            throw new InputException(
                $"{file}:{Math.Max(error.LineNumber, 1)}: this is not valid XML at column {error.LinePosition}.",
                "Check that each tag is closed and that quotes are straight ones. In a value, "
                    + "write & as &amp; and < as &lt;."
            );
        }
    }

    private void Add(XElement element)
    {
        string key = element.Attribute("key")?.Value.Trim() ?? "";
        var setting = new Setting(
            Owner.File,
            ((IXmlLineInfo)element).LineNumber,
            key,
            element.Attribute("value")?.Value ?? ""
        );
        if (element.Name.LocalName == "clear" && entries.Count == 0)
        {
            return;
        }

        if (element.Name.LocalName != "add" || key.Length == 0)
        {
            throw setting.Error(
                $"has a <{element.Name.LocalName}> that is not a setting.",
                "Write each as <add key=\"NAME\" value=\"VALUE\" />."
            );
        }

        if (!Known.Contains(key, StringComparer.OrdinalIgnoreCase))
        {
            throw setting.Error(
                "is not a known key.",
                $"Did you mean '{Spelling.Nearest(key, Known)}'? Otherwise remove it."
            );
        }

        if (!entries.TryAdd(key, setting))
        {
            throw setting.Error($"was already set on line {entries[key].Line}.", "Remove one of the two.");
        }
    }
}
