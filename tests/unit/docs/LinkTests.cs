namespace SciTS.UnitTests.Docs;

/// <summary>Checks the manual's links and its index.</summary>
public sealed class LinkTests
{
    [Fact]
    public void Every_link_leads_to_a_file_and_a_heading()
    {
        List<string> broken = [];
        foreach (ManualPage page in ManualPage.All())
        {
            IEnumerable<string> links = page.Links().Where(link => !TargetExists(page, link));
            broken.AddRange(links.Select(link => $"{page.Name}: {link}"));
        }

        Assert.True(broken.Count == 0, string.Join('\n', broken));
    }

    [Fact]
    public void Every_page_is_in_the_index()
    {
        List<string> listed = [.. new ManualPage("docs/README.md").Links().Select(link => $"docs/{link}")];

        Assert.All(ManualPage.Chapters(), page => Assert.Contains(page.Name, listed));
    }

    private static bool TargetExists(ManualPage page, string link)
    {
        string[] fileAndAnchor = link.Split('#');
        string target = page.Name;
        if (fileAndAnchor[0].Length > 0)
        {
            target = Path.Combine(Path.GetDirectoryName(page.Name)!, fileAndAnchor[0]);
        }

        if (!Path.Exists(Repository.PathOf(target)))
        {
            return false;
        }

        return fileAndAnchor.Length == 1 || new ManualPage(target).Anchors().Contains(fileAndAnchor[1]);
    }
}
