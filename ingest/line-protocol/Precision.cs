namespace SciTS.Ingest.LineProtocol;

public static class Precision
{
    /// <summary>Nanoseconds in a unit of time, by every word that some version of InfluxDB has for it.</summary>
    public static readonly IReadOnlyDictionary<string, long> Units = new Dictionary<string, long>
    {
        ["ns"] = 1,
        ["n"] = 1,
        ["us"] = 1000,
        ["u"] = 1000,
        ["µ"] = 1000,
        ["µs"] = 1000,
        ["ms"] = 1_000_000,
        ["s"] = 1_000_000_000,
        ["m"] = 60_000_000_000,
        ["h"] = 3_600_000_000_000,
    };
}
