namespace SciTS.Ingest.Answers;

/// <summary>What a column's cells are.</summary>
internal enum ColumnType
{
    /// <summary>A <c>long</c> of nanoseconds.</summary>
    Time,

    Text,

    /// <summary>A <c>double</c>, or null.</summary>
    Number,

    /// <summary>A <c>SampleValue</c>.</summary>
    Sample,

    /// <summary>A <c>uint</c>.</summary>
    Status,

    /// <summary>A dictionary of strings.</summary>
    Tags,
}

internal sealed record Column(string Name, ColumnType Type);

/// <summary>A table whose rows can be read once, as they arrive.</summary>
internal sealed record Answer(IReadOnlyList<Column> Columns, IAsyncEnumerable<object?[]> Rows)
{
    /// <summary>Present if it is to be plotted.</summary>
    public Chart? Chart { get; init; }
}

/// <summary>What a plot shows beside the rows.</summary>
/// <param name="Unit">Of all values. Empty if they have none, or not the same.</param>
internal sealed record Chart(string Title, string Unit, long From, long To)
{
    /// <summary>By sensor, where they differ.</summary>
    public Dictionary<string, string> Units { get; init; } = [];

    public double? Min { get; init; }

    public double? Max { get; init; }
}
