using System.Net.Http.Json;
using System.Text.Json;
using SciTS.Core.Servers;

namespace SciTS.Benchmark.Targets;

/// <summary>Manages the buckets of InfluxDB 2, which stand in for databases there.</summary>
internal sealed class InfluxBuckets(InfluxConnection connection, ServerAddress address)
{
    private const int PageSize = 100;

    public async Task<IReadOnlyList<string>> ListAsync(CancellationToken cancel)
    {
        List<string> names = [];

        // A page that is not full is the last one.
        for (int offset = 0; offset == names.Count; offset += PageSize)
        {
            JsonElement page = await GetAsync("buckets", $"&limit={PageSize}&offset={offset}", cancel);
            names.AddRange(page.EnumerateArray().Select(bucket => bucket.GetProperty("name").ToString()));
        }

        return names;
    }

    public async Task CreateAsync(string name, CancellationToken cancel)
    {
        JsonElement organisations = await GetAsync("orgs", "", cancel);
        string orgID = organisations[0].GetProperty("id").ToString();
        JsonElement bucket = await PostAsync(
            "buckets",
            new
            {
                orgID,
                name,
                retentionRules = Array.Empty<int>(),
            },
            cancel
        );

        // Before version 2.4, the 1.x routes find a bucket only through such a mapping.
        var mapping = new
        {
            orgID,
            bucketID = bucket.GetProperty("id").ToString(),
            database = name,
            retention_policy = "scits",
            @default = true,
        };
        await PostAsync("dbrps", mapping, cancel);
    }

    public async Task DeleteAsync(string name, CancellationToken cancel)
    {
        JsonElement buckets = await GetAsync("buckets", $"&name={name}", cancel);
        await connection.CallAsync(HttpMethod.Delete, $"api/v2/buckets/{buckets[0].GetProperty("id")}", null, cancel);
    }

    /// <returns>The organisation's items of that kind, as an array.</returns>
    private async Task<JsonElement> GetAsync(string kind, string moreParameters, CancellationToken cancel)
    {
        string organisation = address.Options.GetValueOrDefault("org")
            ?? throw new NotSupportedException("InfluxDB 2 needs your organisation's name: add ?org=NAME to the URL.");
        string path = $"api/v2/{kind}?org={Uri.EscapeDataString(organisation)}{moreParameters}";
        JsonElement reply = await connection.CallAsync(HttpMethod.Get, path, null, cancel);
        return reply.GetProperty(kind);
    }

    private Task<JsonElement> PostAsync<T>(string kind, T item, CancellationToken cancel) =>
        connection.CallAsync(HttpMethod.Post, $"api/v2/{kind}", JsonContent.Create(item), cancel);
}
