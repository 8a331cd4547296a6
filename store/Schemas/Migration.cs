using System.Globalization;
using System.Text.RegularExpressions;

namespace SciTS.Store.Schemas;

/// <summary>A numbered SQL file. Each of its statements can be run twice without harm.</summary>
internal sealed partial record Migration(int Version, IReadOnlyList<string> Statements)
{
    public static IReadOnlyList<Migration> All { get; } = WithoutReplacedViews(LoadAll());

    public static int Newest => All[^1].Version;

    /// <summary>The statements that create the views.</summary>
    public static IEnumerable<string> Views => AllStatements.Where(statement => CreatedView(statement) is not null);

    public static IEnumerable<string> TableNames => AllStatements.Select(CreatedTable).OfType<string>();

    public static IEnumerable<string> ViewNames => AllStatements.Select(CreatedView).OfType<string>();

    private static IEnumerable<string> AllStatements => All.SelectMany(migration => migration.Statements);

    public static bool ConvertsRows(string statement) => RowConversion().IsMatch(statement);

    /// <summary>Rewrites a statement for a database whose tables have replicas.</summary>
    public static string Replicated(string statement) =>
        MergeTreeEngine()
            .Replace(statement, "ENGINE = Replicated$1")
            .Replace("non_replicated_dedup", "replicated_dedup", StringComparison.Ordinal);

    private static List<Migration> LoadAll()
    {
        IEnumerable<string> files = typeof(Migration)
            .Assembly.GetManifestResourceNames()
            .Where(name => name.EndsWith(".sql", StringComparison.Ordinal));
        return [.. files.Order(StringComparer.Ordinal).Select(Load)];
    }

    private static Migration Load(string file)
    {
        using var reader = new StreamReader(typeof(Migration).Assembly.GetManifestResourceStream(file)!);
        string[] statements = reader
            .ReadToEnd()
            .Split(";\n", StringSplitOptions.RemoveEmptyEntries | StringSplitOptions.TrimEntries);
        return new Migration(int.Parse(file[..3], CultureInfo.InvariantCulture), statements);
    }

    // Only a view's last definition is run. If two processes migrate at once, an earlier one could otherwise stay.
    private static List<Migration> WithoutReplacedViews(List<Migration> migrations)
    {
        Dictionary<string, int> lastVersionOf = [];
        foreach (Migration migration in migrations)
        {
            foreach (string view in migration.Statements.Select(CreatedView).OfType<string>())
            {
                lastVersionOf[view] = migration.Version;
            }
        }

        bool IsReplaced(string statement, int version) =>
            CreatedView(statement) is { } view && lastVersionOf[view] > version;

        return migrations.ConvertAll(migration =>
            migration with
            {
                Statements = [.. migration.Statements.Where(sql => !IsReplaced(sql, migration.Version))],
            }
        );
    }

    private static string? CreatedTable(string statement) => CreatedObject(statement, "TABLE");

    private static string? CreatedView(string statement) => CreatedObject(statement, "VIEW");

    private static string? CreatedObject(string statement, string kind)
    {
        Match match = CreateStatement().Match(statement);
        return match.Groups["kind"].Value == kind ? match.Groups["name"].Value : null;
    }

    [GeneratedRegex(
        @"^CREATE (?:OR REPLACE )?(?<kind>TABLE|VIEW) (?:IF NOT EXISTS )?(?<name>\w+)",
        RegexOptions.Multiline
    )]
    private static partial Regex CreateStatement();

    [GeneratedRegex(@"^(INSERT INTO|ALTER TABLE \w+ MATERIALIZE) ", RegexOptions.Multiline)]
    private static partial Regex RowConversion();

    [GeneratedRegex(@"ENGINE = (\w*MergeTree)")]
    private static partial Regex MergeTreeEngine();
}
