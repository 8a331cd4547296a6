using System.Text.RegularExpressions;
using SciTS.Core;
using SciTS.Core.Settings;
using SciTS.OpcUa.Protocol;

namespace SciTS.OpcUa.Settings;

/// <summary>
/// A path below Objects, or a pattern of them. * stands for any text and ? for one character; nothing else is special.
/// </summary>
internal sealed partial class PathGlob(string text)
{
    private readonly Regex? pattern = PatternOf(text);

    public string Text { get; } = text;

    public bool HasWildcards => pattern is not null;

    public PathGlob[] Steps => [.. Split(Text).Select(step => new PathGlob(step))];

    /// <summary>A path's levels. A slash inside a name has a backslash before it.</summary>
    public static string[] Split(string path) => [.. Step().Matches(path).Select(step => step.Value)];

    public static PathGlob Read(Setting setting)
    {
        if (setting.Text().Length > 1000)
        {
            throw setting.Error("is longer than 1000 characters.", "Put * for a part of it.");
        }

        if (string.Join('/', Split(setting.Text())) is { Length: > 0 } path)
        {
            return new PathGlob(path);
        }

        return new PathGlob("*");
    }

    /// <summary>Whether it matches the path, or a folder above it.</summary>
    public bool Covers(string path)
    {
        if (pattern is not null)
        {
            return pattern.IsMatch(path);
        }

        return path.StartsWith(Text, StringComparison.Ordinal)
            && (path.Length == Text.Length || path[Text.Length] == '/');
    }

    private static Regex? PatternOf(string glob)
    {
        if (!glob.AsSpan().ContainsAny('*', '?'))
        {
            return null;
        }

        string body = Regex
            .Escape(glob)
            .Replace(@"\*", ".*", StringComparison.Ordinal)
            .Replace(@"\?", ".", StringComparison.Ordinal);
        return new Regex($@"\A{body}(/.*)?\z", RegexOptions.Singleline | RegexOptions.NonBacktracking);
    }

    [GeneratedRegex(@"(\\.|[^/])+", RegexOptions.Singleline | RegexOptions.ExplicitCapture)]
    private static partial Regex Step();
}

/// <summary>A variable that the settings name by its node id.</summary>
/// <param name="Name">What follows the server's name in the sensor's. Null for its browse path.</param>
internal sealed record NodeChoice(string Id, string? Name)
{
    public static NodeChoice Read(Setting item)
    {
        Section? keys = item.Content is string ? null : item.Section("id", "name");
        Setting id = keys?.Required("id", "ns=2;s=Cryo.T1") ?? item;
        if (!NodeId.TryParse(id.Text(), out _, out _))
        {
            throw id.Error(
                $"has {Printable.Quote(id.Text())}, which is not a node id.",
                "Write it as nsu=URI;s=NAME or ns=2;i=42, in single quotes if it has a comma, "
                    + "a # or brackets. A path goes under 'browse'."
            );
        }

        return new NodeChoice(id.Text(), keys?["name"]?.Text());
    }
}

/// <summary>Variables that are captured in the same way.</summary>
internal sealed record Selection(
    PathGlob[] Browse,
    NodeChoice[] Nodes,
    PathGlob[] Include,
    PathGlob[] Exclude,
    Capture Capture
)
{
    public static IReadOnlyList<string> Keys { get; } = ["browse", "nodes", "include", "exclude", .. Capture.Keys];

    /// <summary>Further includes, all of which a path must pass too.</summary>
    private PathGlob[] InheritedInclude { get; init; } = [];

    /// <param name="server">For a group. One that names no variables of its own chooses among the server's.</param>
    public static Selection Read(Section keys, Selection? server)
    {
        PathGlob[] Globs(string key) => [.. keys[key]?.Items().Select(PathGlob.Read) ?? []];

        // A node id may have commas in it, so a single one is not split.
        IReadOnlyList<Setting> nodes = keys["nodes"] switch
        {
            null => [],
            { Content: string } single => [single],
            var list => list.Items(),
        };
        var own = new Selection(
            Globs("browse"),
            [.. nodes.Select(NodeChoice.Read)],
            Globs("include"),
            Globs("exclude"),
            Capture.Read(keys, server?.Capture ?? new())
        );
        if (server is null)
        {
            return own;
        }

        if (own.Browse.Length + own.Nodes.Length > 0)
        {
            return own with { Exclude = [.. own.Exclude, .. server.Exclude] };
        }

        if (own.Include.Length + own.Exclude.Length > 0 && server.Browse.Length > 0)
        {
            return own with
            {
                Browse = server.Browse,
                Exclude = [.. own.Exclude, .. server.Exclude],
                InheritedInclude = server.Include,
            };
        }

        throw keys.Owner.Error(
            "has a group that chooses no variables.",
            "Give it 'browse' or 'nodes', or 'include' to choose among those that the server browses."
        );
    }

    public bool Excludes(string path) => Array.Exists(Exclude, glob => glob.Covers(path));

    /// <summary>Whether a variable that browsing comes to is taken.</summary>
    public bool Takes(string path) => !Excludes(path) && Passes(Include, path) && Passes(InheritedInclude, path);

    private static bool Passes(PathGlob[] include, string path) =>
        include.Length == 0 || Array.Exists(include, glob => glob.Covers(path));
}
