using System.Net;
using SciTS.Core.Servers;
using static SciTS.TestSupport.ProtocolLines;

namespace SciTS.IntegrationTests.Ingest;

[Collection(nameof(RealServers))]
public sealed class InfluxGrammarTests(RealServers servers)
{
    [Fact]
    public async Task Whatever_a_real_InfluxDB_stores_is_accepted()
    {
        using HttpClient influx = HttpClients.For((await servers.ForAsync("influxdb")).Address);
        (await influx.PostAsync("query?q=CREATE+DATABASE+lines", null)).EnsureSuccessStatusCode();
        var random = new Random(7);
        string[] seeds = ["m,k=v,l=w a=1.5,b=2i 10", "m a=\"x y\",b=t", "m\\ n,k\\==v\\, a\\ b=-1e3 -10"];
        string[] pieces = [" ", ",", "=", "\\", "\"", "\t", ".", "-", "+", "e", "i", "1", "f", "#", "ä", ""];
        List<string> missed = [];
        int accepted = 0;
        for (int round = 0; round < 1500; round++)
        {
            // With a measurement of its own, so that a field's type never conflicts with an earlier one.
            string line = $"m{round}{Mutate(seeds[round % seeds.Length], pieces, random)}";
            using HttpResponseMessage reply = await influx.PostAsync("write?db=lines", new StringContent(line));
            string problems = Read(line).Problems;
            if (reply.StatusCode == HttpStatusCode.NoContent)
            {
                accepted++;
            }

            // InfluxDB answers 204 to these two as well, and then stores a mangled text or nothing.
            bool isMangled =
                problems.Contains("after its closing quote", StringComparison.Ordinal)
                || line.Contains(" \t=", StringComparison.Ordinal);
            missed.AddRange(
                reply.StatusCode == HttpStatusCode.NoContent && problems.Length > 0 && !isMangled
                    ? [$"{line} -> {problems}"]
                    : []
            );
        }

        (await influx.PostAsync("query?q=DROP+DATABASE+lines", null)).EnsureSuccessStatusCode();
        Assert.InRange(accepted, 200, 1300);
        Assert.True(missed.Count == 0, string.Join('\n', missed));
    }
}
