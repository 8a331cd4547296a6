namespace SciTS.Core.Servers;

/// <summary>Supplies servers by the names that <c>scits services</c> uses.</summary>
public interface IServerProvider
{
    /// <summary>Downloads what these servers need, unless the cache has it.</summary>
    Task InstallAsync(IEnumerable<string> names, CancellationToken cancel);

    /// <summary>An installed server, not yet started, that ends with this process at the latest.</summary>
    IManagedServer Create(string name, string folder);
}
