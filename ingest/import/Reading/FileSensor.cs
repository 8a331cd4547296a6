using SciTS.Core.Recording;

namespace SciTS.Ingest.Import.Reading;

/// <summary>One of a file's sensors, and what its values have been so far.</summary>
/// <param name="written">Its name in the file.</param>
/// <param name="name">Its name in the store.</param>
internal sealed class FileSensor(string written, string name)
{
    public string NameInFile { get; } = written;

    public string Name { get; } = name;

    public ulong Id { get; } = SensorNames.IdOf(name);

    /// <summary>Its unit in the file.</summary>
    public string? Unit { get; set; }

    /// <summary>The unit that the user wants it stored in.</summary>
    public string? ChosenUnit { get; init; }

    public string? StoredUnit => ChosenUnit ?? Unit;

    /// <summary>The power of ten that turns <see cref="Unit"/> into <see cref="ChosenUnit"/>.</summary>
    public int Power { get; set; }

    /// <summary>Whether its cells so far have each had <see cref="Unit"/> after their number.</summary>
    public bool HasUnitInCells { get; set; }

    public bool IsAlwaysText { get; init; }

    public bool HasNumbers { get; set; }

    public bool HasText { get; set; }

    /// <summary>Whether it has text that may be a mistyped number.</summary>
    public bool HasWords { get; set; }

    public long Samples { get; set; }

    /// <summary>The smallest finite value so far. Values that may be sentinels, such as -9999, do not count.</summary>
    public double Min { get; set; } = double.PositiveInfinity;

    public double Max { get; set; } = double.NegativeInfinity;

    public long LastTime { get; set; } = long.MinValue;

    public bool HasSteppedBack { get; set; }

    public TimeSteps Steps { get; } = new();

    /// <summary>The order of this sensor's times, for tables in which each sensor has rows of its own.</summary>
    public RowOrder Order => field ??= new RowOrder();

    public TruncationCheck TruncationCheck => field ??= new TruncationCheck();
}
