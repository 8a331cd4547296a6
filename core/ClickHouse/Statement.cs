namespace SciTS.Core.ClickHouse;

/// <summary>SQL with the values of its <c>{name:Type}</c> parameters, which reach the server as data.</summary>
public sealed record Statement(string Sql, params IReadOnlyList<(string Name, object Value)> Parameters)
{
    /// <summary>ClickHouse runs only one statement with this id at a time.</summary>
    public string? QueryId { get; init; }

    public static implicit operator Statement(string sql) => new(sql);
}
