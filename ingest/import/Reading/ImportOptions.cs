using System.Text;
using NodaTime;
using SciTS.Ingest.Import.Text;

namespace SciTS.Ingest.Import.Reading;

[Flags]
public enum DecimalMark
{
    Point = 1,
    Comma = 2,
}

/// <summary>Which of its two meanings a time has in the hour that the clocks repeat in autumn.</summary>
public enum RepeatedHour
{
    Earlier,
    Later,

    /// <summary>The earlier until the file's times step back, and the later from there.</summary>
    InOrder,
}

/// <summary>The origin of times that are written as numbers.</summary>
public enum Epoch
{
    Unix,

    /// <summary>The start of 1904, in UTC.</summary>
    Labview,

    /// <summary>6 January 1980, with no leap seconds.</summary>
    Gps,

    /// <summary>MATLAB's datenum: days since the year 0, on the writer's clock.</summary>
    Matlab,
}

/// <summary>The options that say how files are written. Whatever is null is inferred from each file.</summary>
public sealed record ImportOptions
{
    public string? Sensor { get; init; }

    public string Prefix { get; init; } = "";

    public DateTimeZone? Zone { get; init; }

    public DateOrder? DateOrder { get; init; }

    public DecimalMark? DecimalMark { get; init; }

    public RepeatedHour? RepeatedHour { get; init; }

    public bool ShiftMissingHour { get; init; }

    /// <summary>Nanoseconds in the unit of Unix times.</summary>
    public long? Precision { get; init; }

    public Epoch? Epoch { get; init; }

    public Encoding? Encoding { get; init; }

    /// <summary>A space stands for any run of blanks.</summary>
    public char? Separator { get; init; }

    public int? HeaderLine { get; init; }

    public string? TimeColumn { get; init; }

    public string? SensorColumn { get; init; }

    public IReadOnlyList<string> IgnoredColumns { get; init; } = [];

    /// <summary>Sensors whose values are text, whatever they look like.</summary>
    public IReadOnlyList<string> TextSensors { get; init; } = [];

    public bool SkipBadRows { get; init; }

    /// <summary>A role or a sensor's name for each column, in place of the header's.</summary>
    public IReadOnlyList<string>? Columns { get; init; }

    /// <summary>The time from which elapsed times count.</summary>
    public StartTime? Start { get; init; }

    public IReadOnlyList<string> TagColumns { get; init; } = [];

    /// <summary>Whether rows that share a time belong to the same sensors.</summary>
    public bool NoTags { get; init; }

    /// <summary>What the file writes for a missing value, beside the usual words.</summary>
    public IReadOnlyList<string> MissingValues { get; init; } = [];

    /// <summary>The unit to store a sensor in, by its name.</summary>
    public IReadOnlyDictionary<string, string> Units { get; init; } = new Dictionary<string, string>();

    /// <summary>The sheets of a workbook to read. Empty for all.</summary>
    public IReadOnlyList<string> Sheets { get; init; } = [];

    /// <summary>Whether a row with too few cells is taken to lack its last ones.</summary>
    public bool AllowShortRows { get; init; }

    /// <summary>Whether a last line is whole even if it has no line break.</summary>
    public bool IsComplete { get; init; }

    /// <summary>The options for the text that a workbook's sheet is turned into.</summary>
    internal ImportOptions ForSheet(string sheet) =>
        this with
        {
            Prefix = Prefix.Replace("{sheet}", sheet),
            Separator = '\t',
            Encoding = null,
        };
}
