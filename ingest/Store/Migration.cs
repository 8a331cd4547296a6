using System.Globalization;
using System.Text.RegularExpressions;

namespace SciTS.Ingest.Store;

/// <summary>A numbered SQL file. Each of its statements can be run twice.</summary>
internal sealed partial record Migration(int Version, IReadOnlyList<string> Statements)
{
    /// <summary>
    /// Only a view's last definition is kept. Where two processes migrate at once, an earlier one could otherwise be
    /// the one that stays.
    /// </summary>
    public static IReadOnlyList<Migration> All { get; } =
        WithoutReplacedViews([
            .. typeof(Migration)
                .Assembly.GetManifestResourceNames()
                .Where(name => name.EndsWith(".sql", StringComparison.Ordinal))
                .Order(StringComparer.Ordinal)
                .Select(name => new Migration(int.Parse(name[..3], CultureInfo.InvariantCulture), StatementsOf(name))),
        ]);

    public static int Newest => All[^1].Version;

    /// <summary>The statements that make the views.</summary>
    public static IEnumerable<string> Views => Every.Where(sql => NameIn(sql, "VIEW") is not null);

    public static IEnumerable<string> TableNames => Every.Select(sql => NameIn(sql, "TABLE")).OfType<string>();

    public static IEnumerable<string> ViewNames => Every.Select(sql => NameIn(sql, "VIEW")).OfType<string>();

    private static IEnumerable<string> Every => All.SelectMany(migration => migration.Statements);

    /// <summary>The statement for a database whose tables have replicas.</summary>
    public static string Replicated(string statement) =>
        Engine()
            .Replace(statement, "ENGINE = Replicated$1")
            .Replace("non_replicated_dedup", "replicated_dedup", StringComparison.Ordinal);

    private static List<Migration> WithoutReplacedViews(List<Migration> all)
    {
        bool IsReplaced(string sql, int version) =>
            NameIn(sql, "VIEW") is { } view
            && all.Exists(later =>
                later.Version > version && later.Statements.Any(other => NameIn(other, "VIEW") == view)
            );

        return all.ConvertAll(one =>
            one with
            {
                Statements = [.. one.Statements.Where(sql => !IsReplaced(sql, one.Version))],
            }
        );
    }

    private static string? NameIn(string statement, string kind)
    {
        if (Created().Match(statement) is { Success: true } found && found.Groups[1].Value == kind)
        {
            return found.Groups[2].Value;
        }

        return null;
    }

    private static string[] StatementsOf(string resource)
    {
        using var file = new StreamReader(typeof(Migration).Assembly.GetManifestResourceStream(resource)!);
        return file.ReadToEnd().Split(";\n", StringSplitOptions.RemoveEmptyEntries | StringSplitOptions.TrimEntries);
    }

    [GeneratedRegex(@"^CREATE (?:OR REPLACE )?(TABLE|VIEW) (?:IF NOT EXISTS )?(\w+)", RegexOptions.Multiline)]
    private static partial Regex Created();

    [GeneratedRegex(@"ENGINE = (\w*MergeTree)")]
    private static partial Regex Engine();
}
