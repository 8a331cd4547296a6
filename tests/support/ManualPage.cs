using System.Text.RegularExpressions;

namespace SciTS.TestSupport;

/// <summary>A Markdown file of the manual. Its name is its path below the checkout.</summary>
public sealed partial class ManualPage(string name)
{
    public string Name { get; } = name;

    public string Text { get; } = File.ReadAllText(Repository.PathOf(name));

    /// <summary>The pages in the folders below docs/.</summary>
    public static IEnumerable<ManualPage> Chapters()
    {
        return Directory
            .GetFiles(Repository.PathOf("docs"), "*.md", SearchOption.AllDirectories)
            .Select(path => Path.GetRelativePath(Repository.Root, path))
            .Where(path => path != "docs/README.md")
            .Order(StringComparer.Ordinal)
            .Select(path => new ManualPage(path));
    }

    /// <summary>The chapters, their index, and the pages at the root that lead to them.</summary>
    public static IEnumerable<ManualPage> All()
    {
        return [new("README.md"), new("CONTRIBUTING.md"), new("docs/README.md"), .. Chapters()];
    }

    /// <summary>The links to files and headings, as they are written. Links to the web are left out.</summary>
    public IEnumerable<string> Links()
    {
        return LocalLink().Matches(Text).Select(link => link.Groups["target"].Value);
    }

    /// <summary>The anchors that GitHub gives to the headings.</summary>
    public IEnumerable<string> Anchors()
    {
        string prose = FencedBlock().Replace(Text, "");
        foreach (Match heading in Heading().Matches(prose))
        {
            string title = heading.Groups["title"].Value.ToLowerInvariant();
            yield return Punctuation().Replace(title, "").Replace(' ', '-');
        }
    }

    public IEnumerable<ManualBlock> Blocks(string language)
    {
        return FencedBlock()
            .Matches(Text)
            .Where(block => block.Groups["language"].Value == language)
            .Select(block => new ManualBlock(block.Groups["code"].Value, block.Groups["comment"].Value));
    }

    [GeneratedRegex(@"\]\((?!https?:)(?<target>[^)]+)\)")]
    private static partial Regex LocalLink();

    [GeneratedRegex("^#+ (?<title>.+)$", RegexOptions.Multiline)]
    private static partial Regex Heading();

    [GeneratedRegex(@"[^\w -]")]
    private static partial Regex Punctuation();

    [GeneratedRegex(
        @"(?:<!-- (?<comment>[^\n]*) -->\n)?```(?<language>\w*)\n(?<code>.*?)\n```",
        RegexOptions.Singleline
    )]
    private static partial Regex FencedBlock();
}
