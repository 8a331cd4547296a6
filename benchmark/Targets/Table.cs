namespace SciTS.Benchmark.Targets;

/// <summary>The table <c>sensor_data</c> of one database.</summary>
/// <param name="Values">Its value columns: <c>value</c>, then <c>value_1</c> and so on.</param>
internal sealed record Table(string Database, int Values = 1)
{
    public static implicit operator Table(string database) => new(database);

    public static string Column(int number) => number == 0 ? "value" : $"value_{number}";

    /// <summary>The names of the first value columns, each followed by a type, with commas between them.</summary>
    public static string Columns(int count, string type = "") =>
        string.Join(", ", Enumerable.Range(0, count).Select(number => Column(number) + type));
}
